"""The verb `scan`."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...core.grow.scan.parameters import SUFFIXES, ScanOptions
from ...core.pipeline.recipe import ScanRecipe
from .. import api
from ..plant import records
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, say, summarise


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=", ".join(SUFFIXES))
    parser.add_argument(
        "--species",
        metavar="NAME",
        help=f"whose leaves, bark and wood to use: {', '.join(api.species_names())}, or a preset",
    )
    parser.add_argument(
        "--cylinders",
        type=outputs.file_ending(".csv"),
        metavar="FILE",
        help="write a row for each segment of wood",
    )
    add_flags(parser, "Scan", ScanOptions())
    outputs.declare_files(parser)
    add_flags(parser, "Plant", ScanRecipe())


def run(arguments: argparse.Namespace) -> None:
    picture, export = outputs.begin_shot(arguments), outputs.export_options(arguments)
    wanted = arguments.output, arguments.render, arguments.report, arguments.cylinders
    with outputs.drafts(arguments, *wanted) as (*files, cylinders):
        parameters = given(arguments, ScanOptions()) | given(arguments, ScanRecipe())
        tree = api.add_scan(
            arguments.file, arguments.species, progress=ProgressLines("Scan"), **parameters
        )
        summarise(tree)
        found = records.report_of(tree)
        say(
            f"Height {found['height_m']:.2f} m, DBH {found['dbh_m']:.3f} m, "
            f"{found['volume_m3']:.3g} m3 of wood; "
            f"90% of the points lie within {found['fit']['p90_m']:.2g} m of the bark"
        )
        for warning in found["warnings"]:
            say(f"Warning: {warning}")
        api.add_stage(tree, **picture)
        if cylinders is not None:
            api.write_cylinders(tree, cylinders)
        outputs.write(files, lambda: api.report(tree), export)
