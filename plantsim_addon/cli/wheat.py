"""The verb `wheat`."""

from __future__ import annotations

import argparse

from ...core.pipeline.recipe import WheatRecipe
from .. import api
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, summarise


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--organs", type=outputs.file_ending(".csv"), metavar="FILE", help="write the organ table"
    )
    outputs.declare_files(parser)
    add_flags(parser, "Plot", WheatRecipe())


def run(arguments: argparse.Namespace) -> None:
    picture, export = outputs.begin_shot(arguments), outputs.export_options(arguments)
    wanted = arguments.output, arguments.render, arguments.report, arguments.organs
    with outputs.drafts(arguments, *wanted) as (*files, organs):
        plot = api.add_wheat(progress=ProgressLines("Wheat"), **given(arguments, WheatRecipe()))
        summarise(plot)
        api.add_stage(plot, **picture)
        if organs is not None:
            api.write_organ_table(plot, organs)
        outputs.write(files, lambda: api.report(plot), export)
