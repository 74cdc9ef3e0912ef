"""The verb `tree`."""

from __future__ import annotations

import argparse

from ...core.pipeline.recipe import TreeRecipe
from .. import api
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, summarise


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--species", metavar="NAME", help=f"{', '.join(api.species_names())}, or a preset file"
    )
    parser.add_argument(
        "--save-preset",
        type=outputs.file_ending(".json"),
        metavar="FILE",
        help="write the tree's parameters as a preset",
    )
    outputs.declare_files(parser)
    add_flags(parser, "Plant", TreeRecipe())


def run(arguments: argparse.Namespace) -> None:
    picture, export = outputs.begin_shot(arguments), outputs.export_options(arguments)
    wanted = arguments.output, arguments.render, arguments.report, arguments.save_preset
    with outputs.drafts(arguments, *wanted) as (*files, preset):
        parameters = given(arguments, TreeRecipe())
        tree = api.add_tree(arguments.species, progress=ProgressLines("Tree"), **parameters)
        summarise(tree)
        api.add_stage(tree, **picture)
        if preset is not None:
            api.save_preset(tree, preset)
        outputs.write(files, lambda: api.report(tree), export)
