"""The verb `tree`."""

from __future__ import annotations

import argparse

from ...core.base.errors import PlantSimError
from ...core.pipeline.recipe import TreeRecipe
from .. import api
from . import light, outputs
from .arguments import add_flags, given
from .console import ProgressLines, summarise


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--species", metavar="NAME", help=f"{', '.join(api.species_names())}, or a preset file"
    )
    outputs.declare(parser, "--save-preset", [".json"], "write the tree's parameters as a preset")
    outputs.declare(
        parser, "--organs", [".csv"], "with --light, write that of each shoot and branch"
    )
    outputs.declare_files(parser)
    add_flags(parser, "Plant", TreeRecipe())
    light.declare(parser)


def run(arguments: argparse.Namespace) -> None:
    picture, export = outputs.begin_shot(arguments), outputs.export_options(arguments)
    lighting, measures = light.options(arguments), {}
    if arguments.organs and not lighting:
        raise PlantSimError("--organs needs --light")
    wanted = arguments.output, arguments.render, arguments.report, arguments.save_preset
    with outputs.drafts(arguments, *wanted, arguments.organs, arguments.plot) as drafts:
        *files, preset, organs, profiles = drafts
        parameters = given(arguments, TreeRecipe())
        tree = api.add_tree(arguments.species, progress=ProgressLines("Tree"), **parameters)
        summarise(tree)
        api.add_stage(tree, **picture)
        if preset is not None:
            api.save_preset(tree, preset)
        if lighting:
            measures = light.measure(tree, lighting, organs, profiles)
        outputs.write(files, lambda: api.report(tree) | measures, export)
