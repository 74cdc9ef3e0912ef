"""Nodes for a stand's wind: each instance's shelter, and the shear that leans and sways it.

Instances share one evaluated mesh, so all that differs between them has to fit in a transform. A
rotation would rock a plant like a post. A shear keeps every point of its base where it is.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.air.shelter import DIRECTIONS
from ...core.air.waves import Waves
from ...core.stand.prototypes import MOST_SHEAR
from ..blender.nodes import Graph, Node, Value, shared_group

_SLOWEST_GUST = 0.2  # m/s; keeps the delays finite in a calm


class Heading(NamedTuple):
    """Level unit vectors in the stand's own frame."""

    along: Value
    across: Value


def heading(graph: Graph, wind: Value) -> Heading:
    turn = graph.node("GeometryNodeObjectInfo", wind, transform_space="RELATIVE")["Rotation"]
    # The Y axis is across the wind whether the arrow lies flat or has been stood upright.
    side = graph.node("FunctionNodeRotateVector", (0, 1, 0), turn)[0]
    across = graph.vector_math("NORMALIZE", side * (1, 1, 0))
    return Heading(graph.vector_math("CROSS_PRODUCT", across, (0, 0, 1)), across)


def shelter(graph: Graph, wind: Heading) -> Value:
    """The share of the wind at each instance, between the two nearest stored directions."""
    east, north, _ = graph.separate(wind.along)
    direction = graph.math("ARCTAN2", north, east) * (DIRECTIONS / math.tau) + DIRECTIONS

    def stored(offset: int) -> Value:
        index = graph.math("MODULO", graph.math("FLOOR", direction) + offset, DIRECTIONS)
        number = graph.node("FunctionNodeValueToString", index)[0]
        name = graph.node("FunctionNodeReplaceString", "shelter_#", "#", number)[0]
        return graph.named(name, "FLOAT")

    return graph.mix(graph.math("FRACT", direction), stored(0), stored(1))


def shear(
    graph: Graph, waves: Waves, wind: Heading, drag: Value, speed: Value, gust_speed: Value
) -> Value:
    """The level travel of each instance's top, for each metre of its height.

    `drag` is the mean drag on it, as a share of that in the wind that it was baked for.
    """
    travel = graph.math("MAXIMUM", graph.mix(gust_speed > 0, speed, gust_speed), _SLOWEST_GUST)
    gust, veer = _answer(graph, waves, wind, travel)
    push = wind.along * (1 + graph.named("drag_power", "FLOAT") * gust) + wind.across * veer
    free = push * (graph.named("lean", "FLOAT") * drag)
    # A bent plant offers less to the wind.
    return free * (1 + graph.vector_math("DOT_PRODUCT", free, free) / MOST_SHEAR**2) ** -0.5


def _answer(graph: Graph, waves: Waves, wind: Heading, travel: Value) -> tuple[Value, Value]:
    """The gusts along and across the wind, as a damped oscillator at each instance passes them.

    A line at r times the plant's frequency is divided by a + ib = 1 - r² + 2iζr. Lines are taken
    three at a time, one in each component of a vector.
    """
    position = graph.node("GeometryNodeInputPosition")[0]
    seconds = graph.math("MODULO", graph.node("GeometryNodeInputSceneTime")[0], waves.period)
    along, across = (graph.vector_math("DOT_PRODUCT", position, axis / travel) for axis in wind)

    def thrice(value: Value) -> Value:
        return graph.combine(value, value, value)

    since, beside = thrice(seconds - along), thrice(across)
    own_period = 1 / graph.named("frequency", "FLOAT")
    squared = thrice(own_period * own_period)
    friction = thrice(2 * graph.named("damping", "FLOAT") * own_period)
    table = np.stack(waves[1:], axis=1)
    table = np.pad(table, ((0, -len(table) % 3), (0, 0))).reshape(-1, 3, table.shape[1])
    # Blender updates a whole tree after each edit, so a small group is far quicker than copies.
    group = shared_group("PlantSim Gust Lines", _LINE_INPUTS, _three_lines, _VECTOR)
    total: Any = (0, 0, 0)
    for frequency, amplitude, sideways, slant, phase in table.transpose(0, 2, 1):
        rate = math.tau * frequency
        lines = map(tuple, (rate, -rate * slant, phase, -(frequency**2), frequency))
        weights = tuple(amplitude), tuple(sideways)
        given = total, since, beside, squared, friction, *lines, *weights
        total = graph.node("GeometryNodeGroup", *given, node_tree=group)[0]
    gust, veer, _ = graph.separate(total)
    return gust, veer


_VECTOR = "NodeSocketVector"
_LINE_INPUTS = dict.fromkeys(
    (
        *("Total", "Since", "Beside", "Period Squared", "Friction"),
        *("Rate", "Slant", "Phase", "Inertia", "Frequency", "Amplitude", "Sideways"),
    ),
    _VECTOR,
)


def _three_lines(graph: Graph, given: Node) -> Value:
    """Adds their gust to the total's X, and their veer to its Y."""

    def fused(*operands: Any) -> Value:
        return graph.vector_math("MULTIPLY_ADD", *operands)

    offset = fused(given["Beside"], given["Slant"], given["Phase"])
    angle = fused(given["Since"], given["Rate"], offset)
    a = fused(given["Period Squared"], given["Inertia"], (1, 1, 1))
    b = given["Friction"] * given["Frequency"]
    size = fused(a, a, b * b)
    cos, sin = (graph.vector_math(wave, angle) / size for wave in ("COSINE", "SINE"))
    gust = graph.vector_math("DOT_PRODUCT", fused(a, cos, b * sin), given["Amplitude"])
    veer = graph.vector_math("DOT_PRODUCT", a * sin - b * cos, given["Sideways"])
    return given["Total"] + graph.combine(gust, veer, 0)


def transform(graph: Graph, lean: Value) -> Value:
    """Each instance's matrix: turned and scaled, its base on the slope, its axis leaning."""
    turn, slope = graph.named("turn", "FLOAT"), graph.named("slope", "FLOAT_VECTOR")
    breadth, depth, size = graph.separate(graph.named("scale", "FLOAT_VECTOR"))
    cos, sin = graph.math("COSINE", turn), graph.math("SINE", turn)
    level = [graph.combine(cos, sin, 0) * breadth, graph.combine(-sin, cos, 0) * depth]
    columns = [
        axis + graph.combine(0, 0, graph.vector_math("DOT_PRODUCT", axis, slope)) for axis in level
    ]
    columns.append(graph.vector_math("NORMALIZE", lean + (0, 0, 1)) * size)  # noqa: RUF005
    columns.append(graph.node("GeometryNodeInputPosition")[0])
    entries = [entry for column in columns for entry in (*graph.separate(column), None)]
    return graph.node("FunctionNodeCombineMatrix", *entries)[0]
