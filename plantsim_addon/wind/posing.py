"""A bake's skeleton in Blender, and the nodes that pose it in the scene's present wind.

They follow core/motion/modal/posing.py: each link turns its load toward the pull on it. That
depends on how its parent lies, which nodes cannot look up link by link. So two passes estimate the
parents' turns as sums along the tour, and a last one multiplies true matrices along it.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ...core.air.parameters import FASTEST_WIND
from ...core.encode.wind.baking import KNOT_RATIO, KNOTS, WindBake
from ...core.encode.wind.flutter import HALF_SPEED
from ...core.encode.wind.links import tour_of
from ..blender.drivers import FRAME_RATE, SECONDS, drive
from ..blender.nodes import Graph, Node, Value, group
from ..plant import skeletons
from ..plant.frames import Frame

AIR = "air"  # on each posed link: the speed (m/s) that stirs its leaves
_GUSTINESS = 0.25  # of that speed


def new_skeleton(bake: WindBake, **tables: NDArray[Any]) -> tuple[Any, Any]:
    """The object with the keys, and that with the tour and any other `tables`."""
    links, tour = bake.links, tour_of(bake.links.parent)
    columns = {
        name: getattr(links, name) for name in ("joint", "arm", "shelter", "airspeed", "flutter")
    }
    columns |= {f"knot_{knot}": links.strength[:, knot] for knot in range(KNOTS)}
    skeleton = skeletons.new_table(
        "Wind Skeleton", columns | {"at_parent": tour.at_parent}, links.joint
    )
    waves = [(wave, hertz) for wave in ("cos", "-sin") for hertz in bake.frequency]
    for index, (wave, hertz) in enumerate(waves):
        key = skeletons.add_key(skeleton, f"{hertz:.3f} Hz {wave}", links.gusts[:, index])
        value = f"{wave}({math.tau * hertz:.12g}*{SECONDS})"
        drive(key.id_data, key.path_from_id("value"), value, **FRAME_RATE)
    steps: dict[str, NDArray[Any]] = {"link": tour.link, "sign": tour.sign, "stem": tour.stem}
    return skeleton, skeletons.new_table("Wind Tour", steps | tables)


class Blowing(NamedTuple):
    along: Value  # a level unit vector in the plant's own frame
    speed: Value  # m/s; 0 if there is no Wind object


def blowing(graph: Graph, given: Node, frame: Frame) -> Blowing:
    """From a modifier's inputs Wind and Speed."""
    wind = graph.node("GeometryNodeObjectInfo", given["Wind"])
    # The Y axis is across the wind whether the arrow lies flat or has been stood upright.
    across = graph.node("FunctionNodeTransformDirection", (0, 1, 0), wind["Transform"])[0]
    along = graph.node(
        "FunctionNodeTransformDirection", graph.cross(across, (0, 0, 1)), frame.from_world()
    )[0]
    exists = graph.dot(wind["Scale"], wind["Scale"]) > 0
    speed = graph.math("MINIMUM", graph.math("MAXIMUM", given["Speed"], 0), FASTEST_WIND)
    return Blowing(graph.unit(along * (1, 1, 0)), speed * exists)


def seconds(graph: Graph, period: Any) -> Value:
    """Into the loop. Small numbers keep their precision."""
    return graph.math("FLOORED_MODULO", graph.node("GeometryNodeInputSceneTime")[0], period)


class Knot(NamedTuple):
    """Where a speed lies among those at which logarithms of lean and swing are stored."""

    graph: Graph
    below: Value
    share: Value  # of the way to the next
    calm: Value  # under the first knot, the share of its drag

    @classmethod
    def of(cls, graph: Graph, speed: Value, first: Value) -> Knot:
        steps = graph.math("LOGARITHM", graph.math("MAXIMUM", speed / first, 1), KNOT_RATIO)
        below = graph.math("MINIMUM", graph.math("FLOOR", steps), KNOTS - 2)
        return cls(graph, below, steps - below, graph.math("MINIMUM", speed / first, 1) ** 2)

    def between(self, low: Value, high: Value) -> tuple[Value, Value]:
        lean, swing, _ = self.graph.separate(low + (high - low) * self.share)
        return self.graph.math("EXPONENT", lean) * self.calm, self.graph.math(
            "EXPONENT", swing
        ) * self.calm


def numbered(graph: Graph, name: str, number: Value, kind: str) -> Value:
    """The attribute with this number after its name."""
    digits = graph.node("FunctionNodeValueToString", number)[0]
    return graph.named(graph.node("FunctionNodeReplaceString", f"{name}_#", "#", digits)[0], kind)


@group(
    "Pose",
    Skeleton="Geometry",
    Tour="Geometry",
    Along="Vector",
    Speed="Float",
    Share="Float",
    Gusts="Float",
    Phase="Float",
    First_Knot="Float",
    Gust_Ratio="Float",
    Clock="Vector",
)
def pose(graph: Graph, given: Node) -> Value:
    """The skeleton with a matrix and an airspeed on each link.

    `Share` is that of the `Speed` which shelter leaves, and `Gusts` multiplies the swing.
    `Clock` holds the flutter's angles.
    """
    along, speed, ratio = given["Along"], given["Speed"], given["Gust Ratio"]
    knot = Knot.of(graph, speed * given["Share"], given["First Knot"])
    lean, swing = knot.between(
        *(numbered(graph, "knot", knot.below + k, "FLOAT_VECTOR") for k in (0, 1))
    )
    shelter = graph.math("EXPONENT", graph.dot(graph.named("shelter", "FLOAT_VECTOR"), along))

    # The gust across the wind is a quarter of a cycle from that along it, so mixing shifts both.
    cos, sin = (graph.math(wave, given["Phase"]) for wave in ("COSINE", "SINE"))
    across, up = graph.cross((0, 0, 1), along), graph.combine(0, 0, 1)
    turning = graph.affine(
        along * cos - across * (sin / ratio), along * (sin * ratio) + across * cos, up, up * 0
    )
    gust = graph.transformed(graph.position() - graph.named("joint", "FLOAT_VECTOR"), turning)
    links = graph.stored(given["Skeleton"], "gust", gust)
    gust = graph.named("gust", "FLOAT_VECTOR")
    surge = graph.math("MAXIMUM", 1 + graph.dot(gust, along) * _GUSTINESS, 0.3)
    links = graph.stored(
        links, AIR, graph.named("airspeed", "FLOAT") * surge * (speed * given["Share"] ** 0.5)
    )

    air = graph.named(AIR, "FLOAT")
    flutter = graph.vector_math("SINE", given["Clock"] + graph.random(0) * math.tau)
    flutter *= graph.named("flutter", "FLOAT") * air / (air + HALF_SPEED)
    pull = (along * lean + gust * (swing * given["Gusts"])) * shelter
    has_blades = graph.node(
        "GeometryNodeAttributeStatistic", links, None, graph.named("flutter", "FLOAT")
    )["Max"]
    pull = graph.switch(has_blades, pull, pull + flutter)
    links = graph.stored(
        links, "pull", pull * graph.math("INVERSE_SQRT", 4 + graph.dot(pull, pull))
    )
    return graph.call(_bend, links, given["Tour"])


@group("Bend", Links="Geometry", Tour="Geometry")
def _bend(graph: Graph, given: Node) -> Value:
    links, tour = given["Links"], given["Tour"]
    arm, pull, joint = (graph.named(name, "FLOAT_VECTOR") for name in ("arm", "pull", "joint"))
    sign = graph.named("sign", "FLOAT")

    def on_tour(source: Value, value: Value) -> Value:
        return graph.sampled(source, value, graph.named("link", "INT"))

    def at_parent(step: Value, kind: str, stem: Value | None = None) -> Value:
        total = graph.node("GeometryNodeAccumulateField", step, stem, data_type=kind)["Leading"]
        return graph.sampled(tour, total, graph.named("at_parent", "INT"))

    def bend_of(posed_arm: Value, own_pull: Value) -> Value:
        """A turn as its axis times the tangent of half its angle."""
        return graph.cross(posed_arm, own_pull) / (1 + graph.dot(posed_arm, own_pull))

    def rotation(bend: Value) -> Value:
        return graph.node("FunctionNodeQuaternionToRotation", 1, *graph.separate(bend))[0]

    def rotated(vector: Value, bend: Value) -> Value:
        return graph.node("FunctionNodeRotateVector", vector, rotation(bend))[0]

    # The first pass overshoots, since a link that has turned downwind takes less wind.
    first = at_parent(on_tour(links, bend_of(arm, pull)) * sign, "FLOAT_VECTOR")
    first *= graph.math("INVERSE_SQRT", 1 + graph.dot(first, first) / 3)
    second = at_parent(on_tour(links, bend_of(rotated(arm, first), pull)) * sign, "FLOAT_VECTOR")
    # From the sum of half angles to its tangent, and backward.
    second *= -1 - graph.dot(second, second) / 3
    bent = graph.stored(links, "bend", bend_of(arm, rotated(pull, second)))

    bend, about = graph.named("bend", "FLOAT_VECTOR"), on_tour(bent, joint)
    step = skeletons.hinged(graph, about, rotation(on_tour(bent, bend) * sign), about)
    parent = at_parent(step, "TRANSFORM", graph.named("stem", "INT"))
    return graph.stored(
        bent, skeletons.POSE, parent @ skeletons.hinged(graph, joint, rotation(bend), joint)
    )
