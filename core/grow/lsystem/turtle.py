"""The turtle: it walks a word and builds a graph of nodes, and sites for leaves.

A drawing may overdraw, jump and stand still, but a skeleton may not. So a stroke along wood that
is already there follows it, a jump is bridged when drawing resumes (unless it lands on the
ground, where a new stem starts), and a stroke without length adds no node.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Floats, Ints
from ...base.kernels import helper, kernel
from ...base.randomness import draw
from ...base.vectors import (
    Vec,
    add_scaled,
    cross,
    dot,
    length,
    load,
    normalized,
    rotated,
    scale,
    store,
    store_column,
    sub,
)
from .alphabet import Command
from .machine import DEGREE, as_int64
from .rewriting import Word, branch_end

DEFAULT_SCALING = 0.7  # of a width, step or angle, where the module gives no number
SAME_LINE = 1 - 1e-10  # cosine above which two strokes are collinear, up to rounding
SIBLINGS_SEARCHED = 12  # for an overlap. Searching all would be quadratic at a crowded node.


class Style(NamedTuple):
    angle: float  # degrees
    step: float
    tropism: Vec
    elasticity: float
    scatter: float  # degrees, the standard deviation of the error in a turn
    unflatten: bool
    shortest: float  # a stroke shorter than this adds no node


class TurtleGraph(NamedTuple):
    """Nodes in the order drawn; a parent may follow its child. Arrays are longer than needed."""

    position: Floats  # (nodes, 3)
    width: Floats  # negative where the grammar has given none yet
    parent: Ints
    successor: Ints  # the child that carries on the node's axis, or -1
    child: Ints  # the latest, or -1
    sibling: Ints  # the one before, or -1


class LeafSites(NamedTuple):
    node: Ints
    rotation: Floats  # (sites, 3, 3)
    size: Floats
    dryness: Floats


# What a bracket saves. `pose` has the rows position, heading and left.
STATE = np.dtype(
    [
        ("pose", "f8", (3, 3)),
        ("width", "f8"),
        ("step", "f8"),
        ("angle", "f8"),
        ("elasticity", "f8"),
        ("floor", "f8"),
        ("node", "i4"),
        ("on_axis", "?"),  # no bracket has opened since the turtle drew its node
        ("jumped", "?"),
    ],
    align=True,
)


@helper
def _add_node(graph: TurtleGraph, node: int, parent: int, position: Vec, width: float) -> None:
    store(graph.position, node, position)
    graph.width[node], graph.parent[node] = width, parent
    graph.successor[node] = graph.child[node] = graph.sibling[node] = -1
    if parent >= 0:
        graph.sibling[node], graph.child[parent] = graph.child[parent], node


@helper
def _stroke(
    graph: TurtleGraph,
    nodes: int,
    node: int,
    end: Vec,
    width: float,
    on_axis: bool,
    shortest: float,
) -> tuple[int, int]:
    """Draw from a node to a point. Returns the number of nodes, and the node at that point."""
    while True:
        origin = load(graph.position, node)
        reach = length(sub(end, origin))
        if not reach > shortest:
            return nodes, node
        below = as_int64(graph.parent[node])
        if below >= 0 and length(sub(end, load(graph.position, below))) <= shortest:
            return nodes, below
        other, later, span = as_int64(graph.child[node]), -1, 0.0
        for searched in range(SIBLINGS_SEARCHED + 1):
            if other < 0 or searched == SIBLINGS_SEARCHED:
                other = -1
                break
            along = sub(load(graph.position, other), origin)
            span = length(along)
            if dot(along, sub(end, origin)) > SAME_LINE * span * reach:
                break
            other, later = graph.sibling[other], other
        if other >= 0 and span <= reach + shortest:
            graph.width[other] = max(graph.width[other], width)
            if on_axis:
                graph.successor[node] = other
            node = other
            continue
        if other >= 0:  # The stroke ends part of the way along `other`, which is split there.
            if later < 0:
                graph.child[node] = graph.sibling[other]
            else:
                graph.sibling[later] = graph.sibling[other]
        _add_node(graph, nodes, node, end, width if other < 0 else max(width, graph.width[other]))
        if on_axis or (other >= 0 and graph.successor[node] == other):
            graph.successor[node] = nodes
        if other >= 0:
            graph.parent[other], graph.sibling[other] = nodes, -1
            graph.child[nodes] = graph.successor[nodes] = other
        return nodes + 1, nodes


@helper
def _forks_next(command: Ints, symbol: Ints, module: int) -> bool:
    """Whether a branch starts at the end of this stroke."""
    for later in range(module + 1, len(symbol)):
        action = command[symbol[later]]
        if action == Command.PUSH or action == Command.POP or action == Command.DRAW:
            return bool(action == Command.PUSH)
    return False


@helper
def _signed_uniform(stream: Any, index: int) -> float:
    """Uniform in [-1, 1)."""
    return float(2 * draw(stream, index) - 1)


@kernel
def walk(
    word: Word,
    command: Ints,
    factor: Floats,
    style: Style,
    stack: NDArray[np.void],
    graph: TurtleGraph,
    sites: LeafSites,
) -> tuple[int, int]:
    """Fill `graph` and `sites`, and return their lengths. `stack[0]` is the starting state."""
    nodes, leaves, depth, polygons, module = as_int64(0), 0, 0, 0, as_int64(-1)
    here, heading, left = load(stack[0].pose, 0), load(stack[0].pose, 1), load(stack[0].pose, 2)
    while module + 1 < len(word.symbol):
        module += 1
        action = command[word.symbol[module]]
        if action == Command.NOTHING:
            continue
        state, sign, stream = stack[depth], factor[word.symbol[module]], word.key[module]
        first = word.start[module]
        given = word.start[module + 1] - first
        value = word.arguments[first] if given else 0.0
        turn, pitch, roll, bend, cut = 0.0, 0.0, 0.0, 0.0, action == Command.CUT

        if action == Command.PUSH:
            store(state.pose, 0, here)
            store(state.pose, 1, heading)
            store(state.pose, 2, left)
            depth += 1
            stack[depth] = state
            stack[depth].on_axis = False
        elif action == Command.POP:
            depth -= 1
            pose = stack[depth].pose
            here, heading, left = load(pose, 0), load(pose, 1), load(pose, 2)
        elif action == Command.DRAW or action == Command.MOVE:
            distance = value if given else sign * state.step
            end = add_scaled(here, heading, distance)
            cut = end[2] < state.floor and end[2] < here[2]
            if action == Command.MOVE or polygons > 0:
                state.jumped = True
            elif not cut and abs(distance) > style.shortest:
                base_width = state.width
                if given > 1:
                    state.width = max(word.arguments[first + 1], 0.0)
                node = as_int64(state.node)
                if node < 0 or (state.jumped and abs(here[2]) <= style.shortest):
                    width = base_width if base_width >= 0 else state.width
                    _add_node(graph, nodes, as_int64(-1), here, width)
                    nodes, node, state.jumped = nodes + 1, nodes, False
                for leg in range(0 if state.jumped else 1, 2):
                    to = end if leg else here
                    nodes, node = _stroke(
                        graph, nodes, node, to, state.width, state.on_axis, style.shortest
                    )
                state.node, state.on_axis, state.jumped = node, True, False
                bend = state.elasticity
                if style.unflatten and _forks_next(command, word.symbol, module):
                    roll = 90 + 40 * _signed_uniform(stream, 0)
            here = end
        elif action == Command.TURN or action == Command.PITCH or action == Command.ROLL:
            angle = sign * (value if given else state.angle)
            if style.scatter > 0 and angle != 0:
                angle += style.scatter * math.sqrt(3) * _signed_uniform(stream, 0)
            turn = angle if action == Command.TURN else 0.0
            pitch = angle if action == Command.PITCH else 0.0
            roll = angle if action == Command.ROLL else 0.0
        elif action == Command.WANDER:
            most = value if given else 180.0
            turn, pitch = most * _signed_uniform(stream, 0), most * _signed_uniform(stream, 1)
            roll = most * _signed_uniform(stream, 2)
        elif action == Command.ABOUT_FACE:
            heading, left = scale(heading, -1.0), scale(left, -1.0)
        elif action == Command.ROLL_OVER:
            left = scale(left, -1.0)
        elif action == Command.DROOP:
            bend = value * DEGREE
        elif action == Command.PLUMB:
            heading, left = (0.0, 0.0, -1.0), (-1.0, 0.0, 0.0)
        elif action == Command.LEVEL:
            level = (-heading[1], heading[0], 0.0)
            left = normalized(level) if length(level) > 1e-9 else left
        elif action == Command.LEAF or action == Command.OPEN_POLYGON:
            size = value if given and action == Command.LEAF else 1.0
            if polygons == 0 and state.node >= 0 and size > 0:
                sites.node[leaves], sites.size[leaves] = state.node, size
                sites.dryness[leaves] = word.arguments[first + 1] if given == 2 else 0.0
                store_column(sites.rotation, leaves, 0, heading)
                store_column(sites.rotation, leaves, 1, left)
                store_column(sites.rotation, leaves, 2, cross(heading, left))
                leaves += 1
            polygons += action == Command.OPEN_POLYGON
        elif action == Command.CLOSE_POLYGON:
            polygons = max(polygons - 1, 0)
        elif action == Command.WIDTH and given:
            state.width = max(value, 0.0)
        elif action == Command.ELASTICITY:
            state.elasticity = word.arguments[first + given - 1] if given else style.elasticity
        elif action == Command.FLOOR:
            state.floor = value
        elif not cut:
            scaling = math.pow(abs(value) if given else DEFAULT_SCALING, sign)
            if action == Command.SCALE_STEP:
                state.step *= scaling
            elif action == Command.SCALE_ANGLE:
                state.angle *= scaling
            else:
                state.width *= scaling

        if cut:
            module = branch_end(word.symbol, module, as_int64(1)) - 1
        if bend != 0:
            torque = cross(heading, style.tropism)
            axis, bend = normalized(torque), bend * length(torque)
            heading, left = rotated(heading, axis, bend), rotated(left, axis, bend)
        if turn != 0:
            heading, left = _rotate_pair(heading, left, turn)
        if pitch != 0:
            heading, _ = _rotate_pair(heading, cross(heading, left), pitch)
        if roll != 0:
            left, _ = _rotate_pair(left, cross(heading, left), roll)
        if pitch != 0 or roll != 0:  # Rounding errors would otherwise multiply through `cross`.
            heading = normalized(heading)
            left = normalized(add_scaled(left, heading, -dot(left, heading)))
    return nodes, leaves


@helper
def _rotate_pair(a: Vec, b: Vec, degrees: float) -> tuple[Vec, Vec]:
    """Two perpendicular vectors, turned in their plane from `a` towards `b`."""
    cosine, sine = math.cos(degrees * DEGREE), math.sin(degrees * DEGREE)
    return add_scaled(scale(a, cosine), b, sine), add_scaled(scale(b, cosine), a, -sine)
