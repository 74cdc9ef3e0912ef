"""Parses a command, runs its verb, and turns any failure into one line and an exit status."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.pipeline.verbs import VERBS
from . import demo, scan, simulate, stand, sway, tree, wheat
from .arguments import Parser
from .console import announce_compiling

_MODULES: dict[str, Any] = {
    "demo": demo,
    "wheat": wheat,
    "tree": tree,
    "scan": scan,
    "forest": stand.FOREST,
    "field": stand.FIELD,
    "simulate": simulate,
    "sway": sway,
}


def main(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe on Windows cannot encode every name.
            stream.reconfigure(errors="replace")
    parser = Parser(prog="plantsim", description="Grow plants, untangle them and set them swaying.")
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, summary in VERBS.items():
        _MODULES[name].declare(verbs.add_parser(name, help=summary, description=summary))
    try:
        arguments = parser.parse_args(argv)
        with announce_compiling():
            _MODULES[arguments.verb].run(arguments)
    except SystemExit:  # --help
        return 0
    except (PlantSimError, OSError) as error:
        print(f"plantsim: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("plantsim: interrupted", file=sys.stderr)
        return 130
    return 0
