"""The verb `demo`: the edge of a wheat field, before a tree from each grower."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import Any

from ...core.air.parameters import WindParameters
from ...core.io.picture import Picture
from ...core.pipeline.recipe import Recipe
from .. import api
from ..blender import current
from ..scene import rendering, stage
from . import outputs
from .console import ProgressLines, summarise

_PLOT: dict[str, Any] = {
    "rows": 5,
    "columns": 14,
    "spacing": 0.055,
    "row_spacing": 0.13,
    "stage": "ripe",
    "tolerance": 0.0015,
}
# Linked copies make the plot a strip across the picture, and cost no memory.
_COPIES = [(-0.77, 0.04), (0.77, -0.03), (-1.54, 0.5), (-0.4, 0.66), (0.37, 0.69), (1.14, 0.62)]
_TREES: dict[str, dict[str, Any]] = {  # one grown year by year, and one from a grammar
    "oak": {"location": (-7.5, 36, 0), "height": 14, "age": 60, "crown_width": 16.5},
    "willow": {"location": (8.5, 33, 0)},
}
_TREE_DETAIL = 70_000


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("demo"),
        metavar="FOLDER",
        help="where demo.blend and demo.png go; default: demo",
    )
    wind = WindParameters.specs()
    parser.add_argument("--seed", type=int, default=0, help=Recipe.specs()["seed"].help)
    parser.add_argument("--wind", type=float, default=6, metavar="M_PER_S", help=wind["wind"].help)
    parser.add_argument("--loop", type=int, default=0, metavar="N", help=wind["loop"].help)
    outputs.declare_shot(parser)
    parser.set_defaults(samples=16)  # so that two cores render it in under two minutes


def run(arguments: argparse.Namespace) -> None:
    picture = Picture(**outputs.begin_shot(arguments))
    shared = {"seed": arguments.seed, "wind": arguments.wind, "loop": arguments.loop}
    Recipe().updated(**shared)
    folder = arguments.output
    with outputs.drafts(
        arguments, folder / "demo.blend", folder / "demo.png", arguments.report
    ) as files:
        plants = [api.add_wheat(progress=ProgressLines("Wheat"), **_PLOT, **shared)]
        for x, y in _COPIES:
            copy = plants[0].copy()
            copy.location = (x, y, 0)
            current.collection().objects.link(copy)
        for species, own in _TREES.items():
            progress = ProgressLines(species.title())
            options: dict[str, Any] = shared | own | {"detail": _TREE_DETAIL}
            plants.append(api.add_tree(species, progress=progress, **options))
        for plant in plants:
            summarise(plant)

        rendering.configure(picture)
        stage.add_ground()
        stage.add_daylight()
        camera = stage.add_camera()
        camera.data.lens = 35
        camera.location, camera.rotation_euler = (0, -1.9, 1.05), (math.radians(93), 0, 0)
        current.view_layer().update()
        outputs.write(files, lambda: {plant.name.lower(): api.report(plant) for plant in plants})
