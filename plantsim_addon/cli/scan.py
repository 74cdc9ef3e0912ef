"""The verb `scan`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ...core.base.files import write_text
from ...core.base.progress import finish
from ...core.grow.plot.inventory import inventory_csv, totals
from ...core.grow.plot.labelled import write_labelled
from ...core.grow.scan.parameters import SUFFIXES, ScanOptions
from ...core.pipeline.recipe import ScanRecipe
from .. import api
from ..growing import scans
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, say, summarise

_FLAGGED = {
    "edge": "cut by the edge of the scan",
    "stem_poorly_seen": "with a stem that was poorly seen",
    "stem_unseen": "with no stem in sight, whose DBH and volume are estimates",
    "top_unseen": "whose top is hidden or broken",
}


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help=f"a tree, a plot, its tiles or single trees: {', '.join(SUFFIXES)}",
    )
    parser.add_argument(
        "--species",
        metavar="NAME",
        help=f"whose leaves, bark and wood to use: {', '.join(api.species_names())}, or a preset",
    )
    for flag, suffixes, what in (
        ("--inventory", [".csv"], "a row for each tree"),
        ("--cylinders", [".csv"], "a row for each segment of wood"),
        ("--labelled", [".las", ".laz"], "the points with the number of their tree"),
    ):
        outputs.declare(parser, flag, suffixes, f"write {what}")
    add_flags(parser, "Scan", ScanOptions())
    outputs.declare_files(parser)
    add_flags(parser, "Plant", ScanRecipe())


def run(arguments: argparse.Namespace) -> None:
    picture, export = outputs.begin_shot(arguments), outputs.export_options(arguments)
    of_scene = arguments.output, arguments.render, arguments.report, arguments.cylinders
    wanted = *of_scene, arguments.inventory, arguments.labelled
    with outputs.drafts(arguments, *wanted) as (*files, cylinders, inventory, labelled):
        parameters = given(arguments, ScanOptions()) | given(arguments, ScanRecipe())
        progress = ProgressLines("Scan")
        found = finish(
            scans.finding(arguments.files, arguments.species, parameters, any(of_scene)), progress
        )
        trees = [tree.wood.measures for tree in found.plot.trees]
        is_plot = found.plot.terrain is not None
        if any(of_scene) or not is_plot:  # A plot's tables need no plants.
            made = finish(scans.adding(found), progress)
            if not is_plot:
                summarise(made)
            api.add_stage(made, **picture)
            if cylinders is not None:
                api.write_cylinders(made, cylinders)
        _describe_plot(trees) if is_plot else _describe_tree(trees[0])
        if inventory is not None:
            write_text(inventory, inventory_csv(trees))
        if labelled is not None:
            finish(write_labelled(found.sources, found.plot.labels, labelled), progress)
        outputs.write(files, lambda: api.report(made), export)


def _describe_tree(found: dict[str, Any]) -> None:
    say(
        f"Height {found['height_m']:.2f} m, DBH {found['dbh_m']:.3f} m, "
        f"{found['volume_m3']:.3g} m3 of wood, give or take {found['volume_uncertainty_m3']:.2g}; "
        f"90% of the points lie within {found['fit']['p90_m']:.2g} m of the bark"
    )
    for warning in found["warnings"]:
        say(f"Warning: {warning}")


def _describe_plot(trees: list[dict[str, Any]]) -> None:
    found = totals(trees)
    say(
        f"{found['trees']:,} trees up to {found['height_m']:.1f} m tall, with "
        f"{found['volume_m3']:.4g} m3 of wood, give or take {found['volume_uncertainty_m3']:.3g}"
    )
    for flag, count in found["flagged"].items():
        if count:
            say(f"Warning: {count:,} {_FLAGGED[flag]}")
