"""Nodes for a stand's wind: the poses of its pool, and what each instance adds to the one it shows.

Instances of a pose share one mesh, so what differs between them has to fit in a transform. A
rotation would rock a plant like a post. A shear keeps every point of its base where it is.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ...core.air.shelter import DIRECTIONS
from ...core.encode.wind.baking import KNOTS
from ...core.stand.prototypes import MOST_SHEAR
from ...core.stand.wind import StandWind
from ..blender.nodes import Graph, Node, Value, group
from ..wind import leaves, posing
from ..wind.posing import Blowing, Knot
from . import gusts, variants
from .pool import Written
from .variants import Pose

_PHASE_STEP = 2.4  # rad between poses: the golden angle
_LEAST_SWING = 0.2  # of an instance's is its own, however much its pose has
_GUSTINESS = 0.4  # RMS, of the speed that turns leaves over
_TORN, _TORN_WITHIN = 400, 120.0  # leaves from each tree, so many metres from the camera


class Swaying(NamedTuple):
    poses: list[Pose]
    pose: Any  # the one that each instance shows
    # X and Y: the travel of its top, for each metre of its height. Z: the share of its leaves that
    # show their pale sides. Both need the gusts, and as one field they compute those once.
    gust: Value


def shelter(graph: Graph, wind: Blowing) -> Value:
    """The share of the wind at each instance, between the two nearest stored directions."""
    east, north, _ = graph.separate(wind.along)
    direction = graph.math("ARCTAN2", north, east) * (DIRECTIONS / math.tau) + DIRECTIONS
    below = graph.math("FLOOR", direction)
    low, high = (
        posing.numbered(graph, "shelter", graph.math("MODULO", below + k, DIRECTIONS), "FLOAT")
        for k in (0, 1)
    )
    return graph.mix(direction - below, low, high)


def swaying(
    graph: Graph,
    baked: StandWind,
    written: Written,
    points: Value,
    wind: Blowing,
    share: Value,
    is_far: Value,
) -> Swaying:
    if baked.waves is None:
        return Swaying([Pose(None, None)], 0, graph.combine(0, 0, 0))
    in_viewport, turns = graph.node("GeometryNodeIsViewport")[0], len(baked.turns)
    (skeleton, tables), bake = (
        [
            graph.switch(in_viewport, graph.geometry_of(full), graph.geometry_of(light))
            for light, full in zip(*written.skeletons, strict=True)
        ],
        baked.pool.skeletons[0].bake,
    )
    skeleton = graph.switch(wind.speed, None, skeleton)
    clock = posing.seconds(graph, bake.period) * tuple(math.tau * bake.flutter.frequency)
    level, poses, speeds, calming = graph.named("sheltered", "FLOAT"), list[Pose](), [], []
    for each in range(baked.levels):
        shares = graph.node(
            "GeometryNodeAttributeStatistic", points, abs(level - each) < 0.5, share
        )
        posed_share = shares["Mean"]
        # A shear cannot take from a pose's swing, so that must suit its most sheltered plant.
        calming.append((shares["Min"] / posed_share) ** 2)
        speeds.append(wind.speed * posed_share)
        for turn in baked.turns:
            along = _turned(graph, wind.along, -turn)
            given = (
                along,
                wind.speed,
                posed_share,
                calming[-1],
                _PHASE_STEP * len(poses),
                bake.first_knot,
                bake.gust_ratio,
                clock,
            )
            poses.append(Pose(graph.call(posing.pose, skeleton, tables, *given), along))

    steps = (graph.named("turn", "FLOAT") - baked.turns[0]) * (turns / math.tau)
    nearest = graph.math("ROUND", steps)
    pose = graph.math("FLOORED_MODULO", nearest, turns) + level * turns
    lean, swing, _ = graph.separate(
        graph.call(_response, tables, "true", wind.speed * share, bake.first_knot)
    )
    shown = graph.call(
        _response, tables, "shown", graph.mix(level, speeds[0], speeds[-1]), bake.first_knot
    )
    shown_lean, shown_swing, _ = graph.separate(shown * (1 - is_far))
    shown_swing *= graph.mix(level, calming[0], calming[-1])
    own = (
        graph.math(
            "MAXIMUM", swing * swing - shown_swing * shown_swing, (swing * _LEAST_SWING) ** 2
        )
        ** 0.5
    )
    gust, veer = gusts.answer(graph, baked.waves, wind)
    free = wind.along * (lean + own * gust) + graph.cross((0, 0, 1), wind.along) * (own * veer)
    free -= _turned(graph, wind.along, (steps - nearest) * (math.tau / turns)) * shown_lean
    breadth, _, size = graph.separate(graph.named("scale", "FLOAT_VECTOR"))
    free *= breadth / size
    shear = free * graph.math("INVERSE_SQRT", 1 + graph.dot(free, free) / MOST_SHEAR**2)
    # Treetops stand above the shelter that their trees have.
    air = wind.speed * share**0.5 * (1 + gust * _GUSTINESS)
    upturned = leaves.upturned(graph, air, bake.flutter.amount)
    return Swaying(poses, pose, shear + graph.combine(0, 0, upturned))


@group("Response", "Vector", Tables="Geometry", Name="String", Speed="Float", First_Knot="Float")
def _response(graph: Graph, given: Node) -> Value:
    """Each instance's lean and swing in its `Speed`, from a table by prototype and knot."""
    knot = Knot.of(graph, given["Speed"], given["First Knot"])
    row, column = (
        graph.named("prototype", "INT") * KNOTS + knot.below,
        graph.named(given["Name"], "FLOAT_VECTOR"),
    )
    return graph.combine(
        *knot.between(*(graph.sampled(given["Tables"], column, row + k) for k in (0, 1))), 0
    )


def _turned(graph: Graph, vector: Value, angle: Any) -> Value:
    return graph.node("ShaderNodeVectorRotate", vector, Angle=angle, rotation_type="Z_AXIS")[0]


def with_torn_leaves(
    graph: Graph,
    plants: Value,
    baked: StandWind,
    written: Written,
    points: Value,
    wind: Blowing,
    share: Value,
    distance: Value,
) -> Value:
    """`points` are the plants that are drawn."""
    objects = [each.torn_leaf for each in written.prototypes]
    if baked.waves is None or not any(objects):
        return plants
    library = variants.in_order(
        graph,
        [variants.numbered(graph, graph.geometry_of(each), k) for k, each in enumerate(objects)],
    )
    near = graph.node(
        "GeometryNodeSeparateGeometry",
        graph.stored(points, "share", share),
        distance < _TORN_WITHIN,
    )[0]
    count = graph.mix(graph.node("GeometryNodeIsViewport")[0], _TORN, _TORN / 20)
    count *= baked.pool.skeletons[0].bake.flutter.amount
    starts = graph.node("GeometryNodeDuplicateElements", near, Amount=count)[0]
    offset = (graph.random(5) - (0.5, 0.5, -1.0)) * (0.5, 0.5, 0.5) * graph.named("height", "FLOAT")
    starts = graph.node("GeometryNodeSetPosition", starts, Offset=offset)[0]
    air = wind.speed * graph.named("share", "FLOAT") ** 0.5
    given = library, graph.named("prototype", "INT"), air, wind.along, baked.waves.period
    both = graph.joined(plants, graph.call(leaves.torn, starts, *given))
    return graph.switch(wind.speed > leaves.TEARING[0], plants, both)


def transform(graph: Graph, shear: Value) -> Value:
    """Each instance's matrix: turned and scaled, its base on the slope, its axis leaning."""
    turn, slope = graph.named("turn", "FLOAT"), graph.named("slope", "FLOAT_VECTOR")
    breadth, depth, size = graph.separate(graph.named("scale", "FLOAT_VECTOR"))
    cos, sin = graph.math("COSINE", turn), graph.math("SINE", turn)
    level = [graph.combine(cos, sin, 0) * breadth, graph.combine(-sin, cos, 0) * depth]
    x, y = (axis + graph.combine(0, 0, graph.dot(axis, slope)) for axis in level)
    return graph.affine(x, y, graph.unit(shear + (0, 0, 1)) * size, graph.position())  # noqa: RUF005
