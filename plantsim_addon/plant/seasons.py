"""A keyframed season: nodes that open, turn and shed the leaves, as core/plant/phenology.py does.

In the season that a tree was grown in, its own shoots are drawn. In any other, a second set is
drawn that has all parts of the year.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.foliage.parameters import FALL
from ..blender import meshes, versions
from ..blender.drivers import Source, drive, undrive
from ..blender.nodes import Graph, Node, Value, group
from .frames import REST

if TYPE_CHECKING:
    from ...core.plant.phenology import Year

SEASON = "season"  # the object's custom property
YEAR, GROWN, _LITTER = "plantsim_year", "plantsim_season", "plantsim_litter"  # on its shoots
COLOURS = [f"colour_{stop}" for stop in range(4)]
ATTRIBUTES = ("joint", "span", "timing", "flat", *COLOURS)
INPUTS = {"Year": "Collection", "Season": "Float", "Grown In": "Float", "Litter": "Int"}
INPUTS |= {"Drift": "Vector"}
DRIFT = 0.12  # m that a falling leaf drifts for each metre of height and each m/s of wind
_MOST_FALLEN = 80_000
_FLIGHT = 0.02  # of the season, for a fall of 10 m


def add_year(shoots: Any, whole: Any, year: Year, season: float, count: int) -> None:
    """`whole` is a collection of the year's shapes, for a tree with `count` shoots."""
    whole.name, start = "Year", year.shapes.vertex_start
    for number, shoot in enumerate(sorted(whole.objects, key=lambda each: str(each.name))):
        rows = slice(*start[number : number + 2])
        points, is_first = year.shapes.vertices[rows], year.shapes.part[rows] == 1
        flat = np.zeros_like(points)
        if is_first.any():
            leaf = points[is_first] - points[is_first].mean(axis=0)
            flat[is_first] = leaf @ np.linalg.eigh(leaf.T @ leaf)[1][:, ::-1]
        timing = np.c_[year.least[rows], year.lead[rows], year.early[rows]]
        columns = {"joint": year.joint[rows], "span": year.span[rows], "timing": timing}
        columns |= {name: year.colours[rows, stop] for stop, name in enumerate(COLOURS)}
        for name, values in (columns | {"flat": flat}).items():
            meshes.write(shoot.data, name, "FLOAT_VECTOR", "POINT", values)
    shoots[YEAR], shoots[GROWN] = whole, season
    shoots[_LITTER] = min(int(year.shapes.part.max()), math.ceil(_MOST_FALLEN / count))


def follow(modifier: Any, shoots: Any, source: Any = None) -> None:
    """Tie a Foliage modifier to its object's season or, for a piece, to that of a `source`."""
    plant, year = modifier.id_data, shoots and shoots.get(YEAR)
    path = versions.modifier_input_path(modifier, "Season")
    versions.set_modifier_input(modifier, "Year", year)
    if not year:
        undrive(plant, path)
        return
    versions.set_modifier_input(modifier, "Litter", 0 if source else shoots[_LITTER])
    tie(modifier, shoots[GROWN], versions.modifier_input(modifier, "Grown In"), source)


def tie(modifier: Any, grown: float, was: float, source: Any = None) -> None:
    """Drive a modifier's Season. The object keeps its own unless it `was` grown in another."""
    plant, path = modifier.id_data, versions.modifier_input_path(modifier, "Season")
    for name in ("Grown In", "Season"):
        versions.set_modifier_input(modifier, name, grown)
    if not source and (SEASON not in plant or abs(was - grown) > 1e-6):
        reset(plant, grown)
    drive(plant, path, "season", season=Source(source or plant, f'["{SEASON}"]', grown))


def reset(plant: Any, grown: float) -> None:
    """Let it show the season that it was grown in."""
    plant[SEASON] = grown
    plant.id_properties_ui(SEASON).update(
        min=0.0, max=1.0, default=grown, description="From bud burst to bare twigs"
    )
    plant.property_overridable_library_set(f'["{SEASON}"]', True)


def is_changed(plant: Any, shoots: Any) -> bool:
    """Whether it now shows another season than it was grown in."""
    return bool(
        shoots and YEAR in shoots and abs(plant.get(SEASON, shoots[GROWN]) - shoots[GROWN]) > 1e-4
    )


def _linear(graph: Graph, value: Value, start: Any, end: Any, low: Any = 0, high: Any = 1) -> Value:
    return graph.node("ShaderNodeMapRange", value, start, end, low, high)[0]


@group("In Season", Shoots="Geometry", Season="Float")
def in_season(graph: Graph, given: Node) -> Value:
    from ...core.plant.phenology import EASING, SCATTER, TURNS  # loads numba

    season, joint = given["Season"], graph.named("joint", "FLOAT_VECTOR")
    opens, full, falls = graph.separate(graph.named("span", "FLOAT_VECTOR"))
    least, lead, early = graph.separate(graph.named("timing", "FLOAT_VECTOR"))
    # The shoots of a joined evergreen have none of these attributes.
    changes = falls > 0
    is_there = 1 - changes * graph.math("MAXIMUM", season < opens, 1 - (season < falls))
    shoots = graph.node("GeometryNodeSeparateGeometry", given["Shoots"], is_there)[0]
    lacking = (1 - least) * _linear(graph, season, opens, full, 1, 0) ** EASING
    # Set Position would move the instances, and not their vertices.
    place = graph.position() + (joint - graph.position()) * lacking
    shoots = graph.stored(shoots, "position", place, Selection=changes)
    own = season + early + lead * _linear(graph, season, *SCATTER[0], *SCATTER[1])
    colour = graph.named(COLOURS[0], "FLOAT_VECTOR")
    for name, turn in zip(COLOURS[1:], TURNS, strict=True):
        colour = graph.mix(_linear(graph, own, *turn), colour, graph.named(name, "FLOAT_VECTOR"))
    return graph.stored(shoots, "colour", colour, Selection=changes)


@group(
    "Fallen Leaves",
    Anchors="Geometry",
    Shoots="Geometry",
    Season="Float",
    Since="Float",
    Count="Int",
    Drift="Vector",
)
def fallen(graph: Graph, given: Node) -> Value:
    """`Count` leaves from each shoot, which drift down and lie level with the tree's foot."""
    role = graph.named("anchor", "INT")
    joints = graph.node("GeometryNodeMeshToPoints", given["Anchors"], role)[0]
    count = given["Count"] * graph.mix(graph.node("GeometryNodeIsViewport")[0], 1, 0.25) + 0.99
    copies = graph.node("GeometryNodeDuplicateElements", joints, Amount=count)
    identity = graph.named("anchor_organ", "INT") + copies["Duplicate Index"] * 7919
    points = graph.node("GeometryNodeSetID", copies[0], ID=identity)[0]

    order, weight, depth = graph.separate(graph.random(1))
    (first, middle, last), (_, share, _) = FALL
    falls = _linear(graph, order, 0, share, first, middle)
    falls += _linear(graph, order, share, 1, 0, last - middle)
    start = graph.named(REST, "FLOAT_VECTOR") + (graph.random(2) - 0.5) * 0.4
    height = graph.math("MAXIMUM", graph.separate(start)[2], 0.1)
    done = _linear(
        graph, given["Season"], falls, falls + graph.math("MINIMUM", height / 10, 1) * _FLIGHT
    )
    spin, aloft = graph.random(3) - 0.5, 1 - done
    swirl = graph.vector_math("SINE", graph.random(4) * math.tau + spin * (done * 40))
    aside = (given["Drift"] * (weight * weight * 1.5 + 0.2) + spin * 0.5) * height * done
    place = (start + aside + swirl * (done * aloft * 1.5)) * (1, 1, 0)
    place += graph.combine(0, 0, height * aloft + depth * 0.04 + 0.01)

    is_down = (falls < given["Season"]) * (falls > given["Since"])
    first_leaf = abs(graph.named("leaf", "INT") - 1) < 0.5
    drops = graph.separate(graph.named("span", "FLOAT_VECTOR"))[2]
    leaves = graph.node(
        "GeometryNodeSeparateGeometry", given["Shoots"], first_leaf * (abs(drops - 0.6) < 0.5)
    )[0]
    leaves = graph.stored(leaves, "position", graph.named("flat", "FLOAT_VECTOR"))
    late = graph.mix(0.7, *(graph.named(name, "FLOAT_VECTOR") for name in COLOURS[2:]))
    points = graph.stored(points, "turn", spin * (0.6, 0.6, 12.0) + spin * (aloft * 50))
    instances = graph.node(
        "GeometryNodeInstanceOnPoints",
        Points=graph.node("GeometryNodeSetPosition", points, Position=place)[0],
        Selection=is_down,
        Instance=graph.stored(leaves, "colour", late),
        Pick_Instance=True,
        Instance_Index=role - 1,
        Rotation=graph.named("turn", "FLOAT_VECTOR"),
        Scale=graph.named("anchor_scale", "FLOAT") * 1.15,
    )[0]
    instances = graph.stored(instances, "tint", graph.named("colour", "FLOAT_COLOR"), "INSTANCE")
    # Motion blur matches instances by id, and the shoots have the positive ones.
    own = graph.node("FunctionNodeRandomValue", data_type="INT", Min=-(2**30), Max=-1)[0]
    return graph.node("GeometryNodeSetID", instances, ID=own)[0]
