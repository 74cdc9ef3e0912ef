"""The verb `wheat`."""

from __future__ import annotations

import argparse

from ...core.pipeline.recipe import WheatRecipe
from .. import api
from . import light, outputs
from .arguments import add_flags, given
from .console import ProgressLines, summarise


def declare(parser: argparse.ArgumentParser) -> None:
    outputs.declare(parser, "--organs", [".csv"], "write the organ table")
    outputs.declare_files(parser)
    add_flags(parser, "Plot", WheatRecipe())
    light.declare(parser)


def run(arguments: argparse.Namespace) -> None:
    picture, export = outputs.begin_shot(arguments), outputs.export_options(arguments)
    lighting, measures = light.options(arguments), {}
    wanted = arguments.output, arguments.render, arguments.report, arguments.organs, arguments.plot
    with outputs.drafts(arguments, *wanted) as (*files, organs, profiles):
        plot = api.add_wheat(progress=ProgressLines("Wheat"), **given(arguments, WheatRecipe()))
        summarise(plot)
        api.add_stage(plot, **picture)
        if lighting:
            measures = light.measure(plot, lighting, organs, profiles)
        elif organs is not None:
            api.write_organ_table(plot, organs)
        outputs.write(files, lambda: api.report(plot) | measures, export)
