"""Space colonization: each point draws on the node that serves it best, and wood grows to it.

With plain nearest nodes (Runions and others 2007) side branches leave at right angles and wander
like spaghetti. Here a node is handicapped by a share of its path length from the root, so a point
draws on the node from which it lies at arccos(share) to the axis: wood flows outward, and forks are
acute. Each point remembers its best node and each new node offers itself to
the points around it, so no search is ever repeated.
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

FELLOWSHIP = 0.75  # cosine. Points this near in direction to a node's farthest one pull with it.
PATIENCE = 8  # detours that fail to near a point before it is given up; a plain miss ends it
DETOURS = 24  # directions tried around an obstacle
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
    influence: float  # m within which a point draws on a node
    kill: float  # m within which a node uses a point up; at least a step
    angle: float = 1.0  # radians between a side branch and its parent
    thrift: float = 0.5  # what a metre of path from the root costs, against a metre of new wood
    sight: float = -1.0  # cosine of the widest angle from its heading at which a node sees points
    inertia: float = 1.0  # weight of the present heading, against 1 for the points' pull
    wander: float = 0.0  # weight of a random swerve
    wavelength: float = 1.0  # m of growth for which one swerve lasts
    arch: float = 0.0  # weight of the pull upward. Wood that starts high comes down at its end.
    side_buds: float = 1.0  # the chance that a new node can bear a side branch


class _Points(NamedTuple):
    """Attraction points sorted by grid cell, and what each knows."""

    position: Floats  # (points, 3)
    cell_start: Ints  # (cells + 1,)
    shape: Ints  # (3,) cells along each axis
    corner: Floats  # (3,) m
    cell: float  # m
    node: Ints  # the node that serves the point best; -1 if none is within reach
    cost: Floats  # m, that node's distance plus its handicap
    patience: Ints  # 0 once the point is used up or given up


class _Demand(NamedTuple):
    """What the points ask of each node in one round."""

    farthest: Ints  # (nodes,) point; -1 if none
    distance: Floats  # (nodes,) m to it
    pull: Floats  # (nodes, 3) summed unit vectors
    drawing: NDArray[np.int64]  # room for the points that have a node, in their order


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
    demand = _Demand(
        farthest=np.full(most_nodes, -1, np.int32),
        distance=np.zeros(most_nodes),
        pull=np.zeros((most_nodes, 3)),
        drawing=np.empty(len(points), np.int64),
    )
    rules = Rules(*map(float, rules))
    count = _grow(grown, count, _sorted(points, rules.influence), demand, rules, blocked, stream)
    return NodeGraph._make(column[:count] for column in grown)


def _sorted(points: Floats, influence: float) -> _Points:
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
        patience=np.full(len(points), PATIENCE, np.int32),
    )


@kernel
def _grow(
    wood: NodeGraph,
    count: int,
    points: _Points,
    demand: _Demand,
    rules: Rules,
    blocked: Voxels,
    stream: np.uint64,
) -> int:
    offered = 0
    while offered < count:
        for node in range(offered, count):
            _offer(wood, node, points, rules)
        offered = count
        for index in range(_gather(wood, points, demand, rules)):
            point = demand.drawing[index]
            node = points.node[point]
            if demand.farthest[node] != point or count == len(wood.parent):
                continue
            wish = _steer(wood, node, demand, rules, stream)
            heading = _avoid(load(wood.position, node), wish, rules.step, blocked, stream, count)
            demand.farthest[node] = -1
            if length(heading) == 0.0:
                points.patience[point] = 0
                continue
            _sprout(wood, node, count, heading, rules, stream)
            # The point that led the step goes with it, whatever the cost, or it would lead another.
            if _assign(wood, count, points, point, rules) >= demand.distance[node]:
                points.patience[point] = (
                    points.patience[point] - 1 if dot(heading, wish) < 0.9999 else 0
                )
            count += 1
    return count


@helper
def _assign(wood: NodeGraph, node: int, points: _Points, point: int, rules: Rules) -> float:
    distance = length(sub(load(points.position, point), load(wood.position, node)))
    points.node[point] = node
    points.cost[point] = distance + rules.thrift * wood.path[node]
    return distance


@helper
def _cells(points: _Points, axis: int, at: float, reach: float) -> tuple[int, int]:
    centre = at - points.corner[axis]
    first = max(math.floor((centre - reach) / points.cell), 0)
    return first, min(math.floor((centre + reach) / points.cell) + 1, points.shape[axis])


@helper
def _offer(wood: NodeGraph, node: int, points: _Points, rules: Rules) -> None:
    """Use up the points beside a node, and win those that it serves better than any other."""
    here, heading = load(wood.position, node), load(wood.heading, node)
    handicap = rules.thrift * wood.path[node]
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
                if points.patience[point] == 0:
                    continue
                toward = sub(load(points.position, point), here)
                squared = dot(toward, toward)
                if squared >= reach * reach:
                    continue
                distance = math.sqrt(squared)
                if distance < rules.kill:
                    points.patience[point] = 0
                elif (
                    distance + handicap < points.cost[point]
                    and dot(toward, heading) > rules.sight * distance
                ):
                    points.node[point] = node
                    points.cost[point] = distance + handicap


@helper
def _gather(wood: NodeGraph, points: _Points, demand: _Demand, rules: Rules) -> int:
    """Find each node's farthest point, then sum the pull of the points that lie its way.

    The mean of all its points would let those on opposite sides cancel, and growth would stall.
    Returns how many points draw on a node. They are a thin shell of a large cloud, so they are
    listed, and the round's other passes skip the rest.
    """
    drawing = 0
    for point in range(len(points.node)):
        if points.node[point] < 0:
            continue
        node = points.node[point] if points.patience[point] > 0 else -1
        while node >= 0 and wood.buds[node] == 0:
            ahead = sub(load(points.position, point), load(wood.position, node))
            node = wood.successor[node]
            if node >= 0 and dot(ahead, load(wood.heading, node)) < 0:
                node = -1
        if node < 0:
            points.node[point] = -1
            points.cost[point] = math.inf
            continue
        demand.drawing[drawing] = point
        drawing += 1
        distance = _assign(wood, node, points, point, rules)
        if demand.farthest[node] < 0 or distance > demand.distance[node]:
            demand.farthest[node] = point
            demand.distance[node] = distance
            store(demand.pull, node, (0.0, 0.0, 0.0))
    for index in range(drawing):
        point = demand.drawing[index]
        node = points.node[point]
        here = load(wood.position, node)
        toward = normalized(sub(load(points.position, point), here))
        lead = sub(load(points.position, demand.farthest[node]), here)
        if dot(toward, lead) > FELLOWSHIP * demand.distance[node]:
            store(demand.pull, node, add(load(demand.pull, node), toward))
    return drawing


@helper
def _steer(wood: NodeGraph, node: int, demand: _Demand, rules: Rules, stream: np.uint64) -> Vec:
    before, pull = load(wood.heading, node), normalized(load(demand.pull, node))
    level = math.sqrt(pull[0] ** 2 + pull[1] ** 2)
    pull = (pull[0], pull[1], pull[2] + rules.arch * level)
    if wood.successor[node] >= 0:
        aside = add_scaled(pull, scatter(stream, node), 0.2)
        aside = normalized(add_scaled(aside, before, -dot(aside, before)))
        angle = rules.angle * (0.8 + 0.4 * draw(stream, node))
        return add_scaled(scale(before, math.cos(angle)), aside, math.sin(angle))
    stretch = int(wood.path[node] / rules.wavelength + draw(stream, wood.axis[node]))
    swerve = scatter(stream, (wood.axis[node] + 1) * 4096 + stretch)
    swerve = add_scaled(swerve, pull, -dot(swerve, pull))
    # Near its point, wood that turned too slowly would circle it.
    inertia = min(rules.inertia, 0.4 * demand.distance[node] / rules.step)
    return normalized(add_scaled(add_scaled(pull, swerve, rules.wander), before, inertia))


@helper
def _avoid(
    here: Vec, heading: Vec, step: float, blocked: Voxels, stream: np.uint64, salt: int
) -> Vec:
    """`heading`, or a free direction near it, or the zero vector if there is none."""
    for detour in range(DETOURS):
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
def _sprout(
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
