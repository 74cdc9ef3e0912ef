"""The verbs `forest` and `field`."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.pipeline.recipe import NEW_FOREST, FieldRecipe, Recipe
from .. import api
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, summarise


class _Verb(NamedTuple):
    defaults: Recipe
    add: Callable[..., Any]

    def declare(self, parser: argparse.ArgumentParser) -> None:
        outputs.declare_files(parser, of_stand=True)
        add_flags(parser, "Stand", self.defaults)

    def run(self, arguments: argparse.Namespace) -> None:
        picture, export = outputs.begin_shot(arguments), outputs.export_options(arguments)
        with outputs.drafts(
            arguments, arguments.output, arguments.render, arguments.report
        ) as files:
            progress = ProgressLines(self.defaults.kind.title())
            stand = self.add(progress=progress, **given(arguments, self.defaults))
            summarise(stand)
            api.add_stage(stand, **picture)
            outputs.write(files, lambda: api.report(stand), export)


FOREST = _Verb(NEW_FOREST, api.add_forest)
FIELD = _Verb(FieldRecipe(), api.add_field)
