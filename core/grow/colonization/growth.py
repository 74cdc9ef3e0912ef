"""Space colonization: each point attracts its cheapest node, and wood grows toward it.

With plain nearest nodes (Runions and others 2007) side branches leave at right angles and meander.
Here a node's cost is its distance plus `path_weight` times its path length from the root, so a
point attracts the node from which it lies at arccos(path_weight) to the axis: wood grows outward,
and forks are acute. Each point stores its best node and each new node updates the points around it,
so no search is ever repeated.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Floats, Ints, floats, ints, starts
from ...base.kernels import helper, kernel
from ...base.randomness import draw, scatter
from ...base.vectors import Vec, add, add_scaled, dot, length, load, normalized, scale, store, sub
from ...spatial.voxels import Voxels

PULL_COSINE = 0.75  # Points within this cone about a node's farthest one add to its pull.
MOST_DETOURS = 8  # that get no nearer before a point is dropped; a direct miss drops it
DETOUR_TRIALS = 24  # directions tried around an obstacle
MOST_CELLS = 128  # along a side of the grid that finds the points near a node


class NodeGraph(NamedTuple):
    """A forest of nodes in order of birth, so parents come first."""

    position: Floats  # (nodes, 3) m
    heading: Floats  # (nodes, 3) unit direction of the segment that leads here
    path: Floats  # m of wood from the root
    parent: Ints  # -1 for a root
    successor: Ints  # the child that continues the axis; -1 at a tip
    axis: Ints  # the first node of the axis
    buds: Ints  # children that the node may still bear

    @classmethod
    def seedling(cls, position: Floats) -> NodeGraph:
        """One root that will grow upward."""
        upward = floats([[0, 0, 1]])
        return cls(
            floats([position]), upward, np.zeros(1), ints([-1]), ints([-1]), ints([0]), ints([1])
        )


class Rules(NamedTuple):
    step: float  # m, the length of a segment
    influence: float  # m within which a point attracts a node
    kill: float  # m within which a node removes a point; at least a step
    angle: float = 1.0  # radians between a side branch and its parent
    path_weight: float = 0.5  # the cost of a metre of path from the root, against one of new wood
    view_cosine: float = -1.0  # of the widest angle from its heading at which points attract a node
    inertia: float = 1.0  # weight of the present heading, against 1 for the points' pull
    wander: float = 0.0  # weight of a random deflection
    wavelength: float = 1.0  # m of growth for which one deflection lasts
    arch: float = 0.0  # weight of the pull upward. Wood that starts high comes down at its end.
    side_buds: float = 1.0  # the chance that a new node can bear a side branch


class _Points(NamedTuple):
    """Attraction points sorted by grid cell, and the state of each."""

    position: Floats  # (points, 3)
    cell_start: Ints  # (cells + 1,)
    shape: Ints  # (3,) cells along each axis
    corner: Floats  # (3,) m
    cell: float  # m
    node: Ints  # the point's cheapest node; -1 if none is within reach
    cost: Floats  # m, that node's distance plus its weighted path length
    tries_left: Ints  # 0 once the point is reached or dropped


class _Pulls(NamedTuple):
    """The attraction on each node in one round."""

    farthest: Ints  # (nodes,) point; -1 if none
    distance: Floats  # (nodes,) m to it
    pull: Floats  # (nodes, 3) summed unit vectors
    active: NDArray[np.int64]  # buffer for the points that have a node, in their order


def colonize(
    wood: NodeGraph,
    points: Floats,
    rules: Rules,
    blocked: Voxels,
    stream: np.uint64,
    most_nodes: int,
) -> NodeGraph:
    """`wood` grown toward (n, 3) `points` until all are reached, or there are `most_nodes`."""
    count = len(wood.parent)
    if not len(points) or count >= most_nodes:
        return wood
    room = most_nodes - count
    grown = NodeGraph._make(
        np.concatenate([a, np.empty((room, *a.shape[1:]), a.dtype)]) for a in wood
    )
    pulls = _Pulls(
        farthest=np.full(most_nodes, -1, np.int32),
        distance=np.zeros(most_nodes),
        pull=np.zeros((most_nodes, 3)),
        active=np.empty(len(points), np.int64),
    )
    rules = Rules(*map(float, rules))
    count = _grow(grown, count, _bin_points(points, rules.influence), pulls, rules, blocked, stream)
    return NodeGraph._make(column[:count] for column in grown)


def _bin_points(points: Floats, influence: float) -> _Points:
    corner = points.min(axis=0)
    cell = max(influence / 2, float(np.ptp(points, axis=0).max()) / MOST_CELLS)
    index = ((points - corner) / cell).astype(np.int64)
    shape = index.max(axis=0) + 1
    code = (index[:, 0] * shape[1] + index[:, 1]) * shape[2] + index[:, 2]
    return _Points(
        position=floats(points[np.argsort(code, kind="stable")]),
        cell_start=starts(np.bincount(code, minlength=shape.prod())),
        shape=ints(shape),
        corner=floats(corner),
        cell=cell,
        node=np.full(len(points), -1, np.int32),
        cost=np.full(len(points), np.inf),
        tries_left=np.full(len(points), MOST_DETOURS, np.int32),
    )


@kernel
def _grow(
    wood: NodeGraph,
    count: int,
    points: _Points,
    pulls: _Pulls,
    rules: Rules,
    blocked: Voxels,
    stream: np.uint64,
) -> int:
    processed = 0
    while processed < count:
        for node in range(processed, count):
            _claim_points(wood, node, points, rules)
        processed = count
        for index in range(_gather(wood, points, pulls, rules)):
            point = pulls.active[index]
            node = points.node[point]
            if pulls.farthest[node] != point or count == len(wood.parent):
                continue
            desired = _steer(wood, node, pulls, rules, stream)
            heading = avoid(load(wood.position, node), desired, rules.step, blocked, stream, count)
            pulls.farthest[node] = -1
            if length(heading) == 0.0:
                points.tries_left[point] = 0
                continue
            _add_node(wood, node, count, heading, rules, stream)
            # Assign the farthest point to the new node at any cost, or it would start a duplicate.
            if _assign(wood, count, points, point, rules) >= pulls.distance[node]:
                points.tries_left[point] = (
                    points.tries_left[point] - 1 if dot(heading, desired) < 0.9999 else 0
                )
            count += 1
    return count


@helper
def _assign(wood: NodeGraph, node: int, points: _Points, point: int, rules: Rules) -> float:
    distance = length(sub(load(points.position, point), load(wood.position, node)))
    points.node[point] = node
    points.cost[point] = distance + rules.path_weight * wood.path[node]
    return distance


@helper
def _cells(points: _Points, axis: int, at: float, reach: float) -> tuple[int, int]:
    centre = at - points.corner[axis]
    first = max(math.floor((centre - reach) / points.cell), 0)
    return first, min(math.floor((centre + reach) / points.cell) + 1, points.shape[axis])


@helper
def _claim_points(wood: NodeGraph, node: int, points: _Points, rules: Rules) -> None:
    """Remove the points within kill distance; take those for which this node is the cheapest."""
    here, heading = load(wood.position, node), load(wood.heading, node)
    path_cost = rules.path_weight * wood.path[node]
    reach = rules.influence if wood.buds[node] > 0 else rules.kill
    x0, x1 = _cells(points, 0, here[0], reach)
    y0, y1 = _cells(points, 1, here[1], reach)
    z0, z1 = _cells(points, 2, here[2], reach)
    if z0 >= z1:
        return
    for x in range(x0, x1):
        for y in range(y0, y1):
            row = (x * points.shape[1] + y) * points.shape[2]
            for point in range(points.cell_start[row + z0], points.cell_start[row + z1]):
                if points.tries_left[point] == 0:
                    continue
                toward = sub(load(points.position, point), here)
                squared = dot(toward, toward)
                if squared >= reach * reach:
                    continue
                distance = math.sqrt(squared)
                if distance < rules.kill:
                    points.tries_left[point] = 0
                elif (
                    distance + path_cost < points.cost[point]
                    and dot(toward, heading) > rules.view_cosine * distance
                ):
                    points.node[point] = node
                    points.cost[point] = distance + path_cost


@helper
def _gather(wood: NodeGraph, points: _Points, pulls: _Pulls, rules: Rules) -> int:
    """Find each node's farthest point, then sum the pull of the points in that direction.

    The mean of all its points would let those on opposite sides cancel, and growth would stall.
    Returns how many points attract a node. They are a thin shell of a large cloud, so they are
    listed, and the round's other passes skip the rest.
    """
    active = 0
    for point in range(len(points.node)):
        if points.node[point] < 0:
            continue
        node = points.node[point] if points.tries_left[point] > 0 else -1
        while node >= 0 and wood.buds[node] == 0:
            ahead = sub(load(points.position, point), load(wood.position, node))
            node = wood.successor[node]
            if node >= 0 and dot(ahead, load(wood.heading, node)) < 0:
                node = -1
        if node < 0:
            points.node[point] = -1
            points.cost[point] = math.inf
            continue
        pulls.active[active] = point
        active += 1
        distance = _assign(wood, node, points, point, rules)
        if pulls.farthest[node] < 0 or distance > pulls.distance[node]:
            pulls.farthest[node] = point
            pulls.distance[node] = distance
            store(pulls.pull, node, (0.0, 0.0, 0.0))
    for index in range(active):
        point = pulls.active[index]
        node = points.node[point]
        here = load(wood.position, node)
        toward = normalized(sub(load(points.position, point), here))
        lead = sub(load(points.position, pulls.farthest[node]), here)
        if dot(toward, lead) > PULL_COSINE * pulls.distance[node]:
            store(pulls.pull, node, add(load(pulls.pull, node), toward))
    return active


@helper
def _steer(wood: NodeGraph, node: int, pulls: _Pulls, rules: Rules, stream: np.uint64) -> Vec:
    before, pull = load(wood.heading, node), normalized(load(pulls.pull, node))
    level = math.sqrt(pull[0] ** 2 + pull[1] ** 2)
    pull = (pull[0], pull[1], pull[2] + rules.arch * level)
    if wood.successor[node] >= 0:
        aside = add_scaled(pull, scatter(stream, node), 0.2)
        aside = normalized(add_scaled(aside, before, -dot(aside, before)))
        angle = rules.angle * (0.8 + 0.4 * draw(stream, node))
        return add_scaled(scale(before, math.cos(angle)), aside, math.sin(angle))
    stretch = int(wood.path[node] / rules.wavelength + draw(stream, wood.axis[node]))
    deflection = scatter(stream, (wood.axis[node] + 1) * 4096 + stretch)
    deflection = add_scaled(deflection, pull, -dot(deflection, pull))
    # Near its point, wood that turned too slowly would circle it.
    inertia = min(rules.inertia, 0.4 * pulls.distance[node] / rules.step)
    return normalized(add_scaled(add_scaled(pull, deflection, rules.wander), before, inertia))


@helper
def avoid(
    here: Vec, heading: Vec, step: float, blocked: Voxels, stream: np.uint64, salt: int
) -> Vec:
    """`heading`, or a free direction near it, or the zero vector if there is none."""
    for detour in range(DETOUR_TRIALS):
        trial = normalized(add_scaled(heading, scatter(stream, salt + detour), 0.15 * detour))
        there = add_scaled(here, trial, step)
        x = math.floor((there[0] - blocked.corner[0]) / blocked.cell)
        y = math.floor((there[1] - blocked.corner[1]) / blocked.cell)
        z = math.floor((there[2] - blocked.corner[2]) / blocked.cell)
        nx, ny, nz = blocked.filled.shape
        if not (0 <= x < nx and 0 <= y < ny and 0 <= z < nz and blocked.filled[x, y, z]):
            return trial
    return (0.0, 0.0, 0.0)


@helper
def _add_node(
    wood: NodeGraph, parent: int, node: int, heading: Vec, rules: Rules, stream: np.uint64
) -> None:
    store(wood.position, node, add_scaled(load(wood.position, parent), heading, rules.step))
    store(wood.heading, node, heading)
    wood.path[node] = wood.path[parent] + rules.step
    wood.parent[node] = parent
    wood.successor[node] = -1
    wood.axis[node] = node
    wood.buds[node] = 2 if draw(stream, -1 - node) < rules.side_buds else 1
    wood.buds[parent] -= 1
    if wood.successor[parent] < 0:
        wood.successor[parent] = node
        wood.axis[node] = wood.axis[parent]
