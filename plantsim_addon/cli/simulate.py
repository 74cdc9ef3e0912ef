"""The verb `simulate`."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.base.errors import PlantSimError
from ...core.base.parameters import Group, integer, number, switch
from ...core.base.progress import finish
from ...core.motion.effects.fire import crown_foot
from ...core.motion.effects.parameters import HEAVY_RAIN
from ...core.motion.physics.wood import Wood
from ...core.pipeline.recipe import TreeRecipe
from ...core.pipeline.simulation import SimulationParameters
from .. import api
from ..blender import current
from ..physics import bakes, events, placing, settings, subjects
from ..plant import records
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, say, summarise

_TOUCHING = 0.8  # of a crown's width, between trees whose fire is to spread
_RAIN_ON_FIRE, _CLOUDBURST = 2 / 3, 90.0  # of the shot; and mm/h, to put the fire out by its end
# s after the event at which a still picture shows it best. A tree's time to fall grows as √height.
_FALLING, _TUGGING, _FLYING = 0.8, 1.4, 0.25


@dataclass(frozen=True)
class Happenings(Group):
    trees: int = integer(1, "Trees", "In a row along +X. The events happen to the first", (1, 30))
    tree_spacing: float = number(0, "Spacing", "0 lets the crowns touch", (0, 1000), "m")
    cut_height: float = number(
        0,
        "Cut Height",
        "Cut at this height. With no event or wind, a tree is felled",
        (0, 200),
        "m",
    )
    fall_direction: float = number(0, "Fall Direction", "Anticlockwise from +X", (-360, 360), "°")
    ignite: bool = switch(False, "Ignite", "Set fire to the foot of the crown")
    rain: bool = switch(False, "Rain", "Let it rain: all through, or late in a fire")
    rain_frame: int = integer(0, "Rain Frame", "When the rain starts. 0 chooses", (0, 300_000))
    tug: bool = switch(False, "Tug", "Pull the crown aside and let it go")
    throw: bool = switch(False, "Throw", "Throw a stone into the crown")
    event_frame: int = integer(12, "Event Frame", "When all but rain begins", (1, 300_000))
    still: int = integer(
        0, "Still", "The frame for a .png. 0 chooses one in the action", (0, 300_000)
    )


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--species", metavar="NAME", help=f"{', '.join(api.species_names())}, or a preset file"
    )
    add_flags(parser, "Events", Happenings())
    outputs.declare_files(parser)
    add_flags(parser, "Simulation", SimulationParameters())
    add_flags(parser, "Plant", TreeRecipe())


def run(arguments: argparse.Namespace) -> None:
    picture, asked = outputs.begin_shot(arguments), Happenings(**given(arguments, Happenings()))
    chosen = SimulationParameters().updated(**given(arguments, SimulationParameters()))
    export, path = outputs.export_options(arguments), arguments.output
    if path and path.suffix.lower() == ".glb" and (asked.ignite or asked.rain or asked.rain_frame):
        raise PlantSimError("glTF cannot hold fire or rain; write a .blend")
    if path and path.suffix.lower() == ".fbx":
        raise PlantSimError("an FBX cannot hold a simulation; write a .glb or a .blend")
    with outputs.drafts(arguments, arguments.output, arguments.render, arguments.report) as files:
        trees = _row(arguments, asked)
        still = _add_events(trees[0], asked)
        settings.store(current.scene(), chosen)
        baked = api.simulate(trees, progress=ProgressLines("Simulation"))
        say(bakes.describe(baked))
        api.add_stage(trees, **picture)
        outputs.write(
            files,
            lambda: api.report(trees[0]) | {"simulation": api.report(baked)},
            export,
            still=min(asked.still or still, current.scene().frame_end),
        )


def _row(arguments: argparse.Namespace, asked: Happenings) -> list[Any]:
    parameters = given(arguments, TreeRecipe())
    seed, trees = parameters.pop("seed", 0), list[Any]()
    for index in range(asked.trees):
        spacing = asked.tree_spacing or (_TOUCHING * _width(trees[0]) if trees else 0)
        tree = api.add_tree(
            arguments.species,
            seed=seed + index,
            location=(index * spacing, 0, 0),
            progress=ProgressLines("Tree"),
            **parameters,
        )
        summarise(tree)
        trees.append(tree)
    return trees


def _width(tree: Any) -> float:
    return float(records.report_of(tree)["crown_width_m"])


def _add_events(tree: Any, asked: Happenings) -> int:
    """Returns the frame that shows them best."""
    figure, frame, last = placing.Figure.of(tree), asked.event_frame, current.scene().frame_end
    still = last // 2 + 1
    if asked.throw:
        placing.add_near("debris", figure, frame)
        still = frame + round(_FLYING * outputs.FPS)
    if asked.tug:
        placing.add_near("tug", figure, frame)
        still = frame + round(_TUGGING * outputs.FPS)
    if asked.ignite:
        (subject,) = finish(subjects.reading([tree]))
        kindling = crown_foot(Wood.of([subject.specimen]), 0)
        api.add_ignition(np.ravel(kindling.point).tolist(), radius=kindling.radius, frame=frame)
        still = last // 2 + 1
    if asked.rain or asked.rain_frame:
        start = asked.rain_frame or (round(_RAIN_ON_FIRE * last) if asked.ignite else 1)
        rate = _CLOUDBURST if asked.ignite else HEAVY_RAIN
        placing.add_near("rain", figure, start)["rate"] = rate
        still = max(still, start + outputs.FPS // 2)
    if asked.cut_height or not (events.in_scene() or api.parameters(tree)["wind"]):
        height = asked.cut_height or placing.STUMP * figure.height
        placing.add_cut(figure, height, asked.fall_direction, frame=frame)
        still = frame + round(_FALLING * max(figure.height - height, 0) ** 0.5 * outputs.FPS)
    return still
