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
from ..blender.nodes import Graph, Node, Value, geometry_group, group
from ..wind import leaves, posing
from ..wind.posing import Blowing, Knot
from . import gusts, variants
from .pool import Written
from .variants import Pose

_PHASE_STEP = 2.4  # rad between poses: the golden angle
_LEAST_SWING = 0.2  # of an instance's is its own, however much its pose has
_GUSTINESS = 0.4  # RMS, of the speed that turns leaves over
_MOST_TORN = 100_000
_TORN, _TORN_WITHIN = 400, 120.0  # leaves from each tree, so many metres from the camera


class Swaying(NamedTuple):
    poses: list[Pose]
    pose: Any  # the one that each instance shows
    # X and Y: the travel of its top, for each metre of its height. Z: the share of its leaves that
    # show their pale sides. Both need the gusts, and as one field they compute those once.
    gust: Value


@group("Shelter", "Float", Along="Vector")
def shelter(graph: Graph, given: Node) -> Value:
    """The share of the wind at each instance, between the two nearest stored directions."""
    east, north, _ = graph.separate(given["Along"])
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
    in_viewport, bake = graph.node("GeometryNodeIsViewport")[0], baked.pool.skeletons[0].bake
    skeleton, tour = (
        graph.switch(in_viewport, graph.geometry_of(full), graph.geometry_of(light))
        for light, full in zip(*written.skeletons, strict=True)
    )
    skeleton = graph.switch(wind.speed, None, skeleton)
    clock = posing.seconds(graph, bake.period) * tuple(math.tau * bake.flutter.frequency)
    level, poses, winds = graph.named("sheltered", "FLOAT"), list[Pose](), []
    lee = graph.named("lee", "FLOAT")
    for each in range(baked.levels):
        shares = graph.node(
            "GeometryNodeAttributeStatistic", points, abs(level - each) + 9 * lee < 0.5, share
        )
        # A shear cannot take from a pose's swing, so that must suit its most sheltered plant.
        winds.append((shares["Mean"], (shares["Min"] / shares["Mean"]) ** 2))
        for turn in baked.turns:
            along = _turned(graph, wind.along, -turn)
            given = _PHASE_STEP * len(poses), bake.first_knot, bake.gust_ratio, clock
            posed = graph.call(posing.pose, skeleton, tour, along, wind.speed, *winds[-1], *given)
            poses.append(Pose(posed, along))

    turns = len(baked.turns)
    steps = (graph.named("turn", "FLOAT") - baked.turns[0]) * (turns / math.tau)
    nearest = graph.math("ROUND", steps)
    posed_share, calming = (
        graph.mix(level, *pair) for pair in zip(winds[0], winds[-1], strict=True)
    )
    true = graph.call(_response, tour, "true", wind.speed * share / (1 - lee), bake.first_knot)
    shown = graph.call(_response, tour, "shown", wind.speed * posed_share, bake.first_knot)
    shown *= graph.combine(1, calming, 1) * (1 - is_far)
    gust, veer = gusts.answer(graph, baked.waves, wind)
    askew = (steps - nearest) * (math.tau / turns)
    shear = graph.call(_shear, wind.along, true, shown, askew, gust, veer)
    # Treetops stand above the shelter that their trees have.
    air = wind.speed * share**0.5 * (1 + gust * _GUSTINESS)
    upturned = graph.combine(0, 0, leaves.upturned(graph, air, bake.flutter.amount))
    return Swaying(
        poses, graph.math("FLOORED_MODULO", nearest, turns) + level * turns, shear + upturned
    )


@group(
    "Shear",
    "Vector",
    Along="Vector",
    Wanted="Vector",
    Shown="Vector",
    Askew="Float",
    Gust="Float",
    Veer="Float",
)
def _shear(graph: Graph, given: Node) -> Value:
    """What the pose lacks of the wanted lean and swing. The pose leans `Askew` of the wind."""
    (lean, swing, _), (shown_lean, shown_swing, at_top) = map(
        graph.separate, (given["Wanted"], given["Shown"])
    )
    lacking = swing * swing - shown_swing * shown_swing
    own, along = graph.math("MAXIMUM", lacking, (swing * _LEAST_SWING) ** 2) ** 0.5, given["Along"]
    free = along * (lean + own * given["Gust"]) + graph.cross((0, 0, 1), along) * (
        own * given["Veer"]
    )
    # Across the wind it is the very top that must not stray.
    aside = graph.cross((0, 0, 1), along) * (graph.math("SINE", given["Askew"]) * at_top)
    free -= (along * graph.math("COSINE", given["Askew"]) + aside) * shown_lean
    breadth, _, size = graph.separate(graph.named("scale", "FLOAT_VECTOR"))
    free *= breadth / size
    return free * graph.math("INVERSE_SQRT", 1 + graph.dot(free, free) / MOST_SHEAR**2)


@group("Response", "Vector", Tables="Geometry", Name="String", Speed="Float", First_Knot="Float")
def _response(graph: Graph, given: Node) -> Value:
    """Each instance's lean and swing in its `Speed`, from a table by prototype and knot."""
    knot = Knot.of(graph, given["Speed"], given["First Knot"])
    row, column = (
        graph.named("prototype", "INT") * KNOTS + knot.below,
        graph.named(given["Name"], "FLOAT_VECTOR"),
    )
    low, high = (graph.sampled(given["Tables"], column, row + k) for k in (0, 1))
    at_top = graph.math("EXPONENT", graph.separate(low + (high - low) * knot.share)[2])
    return graph.combine(*knot.between(low, high), at_top)


def _turned(graph: Graph, vector: Value, angle: Any) -> Value:
    return graph.node("ShaderNodeVectorRotate", vector, Angle=angle, rotation_type="Z_AXIS")[0]


def pose_count(baked: StandWind) -> int:
    return 1 if baked.waves is None else baked.levels * len(baked.turns)


def new_leaf_group(baked: StandWind, written: Written) -> Any:
    """A node group that gives each prototype's torn leaf in order, or None if none tear."""
    objects = [each.torn_leaf for each in written.prototypes]
    if baked.waves is None or not any(objects):
        return None

    def build(graph: Graph, _: Node) -> Value:
        shapes = enumerate(map(graph.geometry_of, objects))
        return variants.in_order(graph, [graph.call(variants.numbered, s, k) for k, s in shapes])

    return geometry_group("PlantSim Stand Leaves", {}, build)


def with_torn_leaves(
    graph: Graph,
    plants: Value,
    baked: StandWind,
    leaf_group: Any,
    points: Value,
    wind: Blowing,
    share: Value,
    distance: Value,
) -> Value:
    if baked.waves is None or leaf_group is None:
        return plants
    count = _TORN * baked.pool.skeletons[0].bake.flutter.amount
    points = graph.node("GeometryNodeDeleteGeometry", points, graph.named("lee", "FLOAT"))[0]
    given = points, wind.speed * share**0.5, distance, count, wind.along, baked.waves.period
    torn = graph.call(_torn, graph.call(leaf_group), *given)
    return graph.switch(wind.speed > leaves.TEARING[0], plants, graph.joined(plants, torn))


@group(
    "Torn from a Stand",
    Leaves="Geometry",
    Points="Geometry",
    Air="Float",
    Distance="Float",
    Count="Float",
    Along="Vector",
    Period="Float",
)
def _torn(graph: Graph, given: Node) -> Value:
    """So many leaves set out from the top of each tree near the camera; fewer in the viewport."""
    trees = graph.stored(given["Points"], "air", given["Air"])
    near = graph.node("GeometryNodeSeparateGeometry", trees, given["Distance"] < _TORN_WITHIN)[0]
    count = graph.math("MINIMUM", given["Count"], _MOST_TORN / graph.count(near))
    count *= graph.mix(graph.node("GeometryNodeIsViewport")[0], 1, 1 / 20)
    starts = graph.node("GeometryNodeDuplicateElements", near, Amount=count)[0]
    offset = (graph.random(5) - (0.5, 0.5, -1.0)) * (graph.named("height", "FLOAT") / 2)
    starts = graph.node("GeometryNodeSetPosition", starts, Offset=offset)[0]
    own = graph.named("prototype", "INT"), graph.named("air", "FLOAT")
    return graph.call(leaves.torn, starts, given["Leaves"], *own, given["Along"], given["Period"])


@group("Placement", "Matrix", Shear="Vector")
def transform(graph: Graph, given: Node) -> Value:
    """Each instance's matrix: turned and scaled, its base on the slope, its axis leaning."""
    turn, slope = graph.named("turn", "FLOAT"), graph.named("slope", "FLOAT_VECTOR")
    breadth, depth, size = graph.separate(graph.named("scale", "FLOAT_VECTOR"))
    cos, sin = graph.math("COSINE", turn), graph.math("SINE", turn)
    level = [graph.combine(cos, sin, 0) * breadth, graph.combine(-sin, cos, 0) * depth]
    x, y = (axis + graph.combine(0, 0, graph.dot(axis, slope)) for axis in level)
    return graph.affine(
        x, y, graph.unit(given["Shear"] + graph.combine(0, 0, 1)) * size, graph.position()
    )
