"""Command-line flags, derived from the parameters' declarations."""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from ...core.base.errors import PlantSimError
from ...core.base.parameters import Group, Kind
from ...core.io.tables import THOUSANDS


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a parameter is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise PlantSimError(message)


def number(text: str) -> float:
    """A cell of a table of jobs may come with a decimal comma."""
    if THOUSANDS.fullmatch(text):
        raise argparse.ArgumentTypeError(f"{text} may hold decimals or thousands; use a point")
    return float(text.replace(",", ".").replace("−", "-"))


def integer(text: str) -> int:
    """A table with empty cells often has its whole numbers as 3.0."""
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) or not number(text).is_integer():
        raise ValueError
    return int(number(text))


def add_flags(parser: argparse.ArgumentParser, title: str, group: Group) -> None:
    """A flag for each parameter, in a section for each nested group. Unused flags stay unset."""
    section = parser.add_argument_group(title)
    for name, spec in group.specs().items():
        if spec.internal:
            continue
        options: dict[str, Any]
        match spec.kind:
            case Kind.GROUP:
                add_flags(parser, spec.label, getattr(group, name))
                continue
            case Kind.GEOMETRY:  # only a scene can supply one
                continue
            case Kind.NUMBER:
                options = {"type": number, "metavar": "X"}
            case Kind.INTEGER:
                options = {"type": integer, "metavar": "N"}
            case Kind.SWITCH:
                options = {"action": argparse.BooleanOptionalAction}
            case Kind.CHOICE:
                options = {"metavar": "{" + ",".join(spec.choices) + "}"}
            case Kind.WORDS:
                options = {"metavar": "NAMES"}
            case Kind.COLOUR:
                options = {"type": number, "nargs": 3, "metavar": ("R", "G", "B")}
            case Kind.TEXT:
                options = {"type": Path, "metavar": "FILE"}
        described = f"{spec.help} ({spec.unit})" if spec.unit else spec.help
        section.add_argument(
            "--" + name.replace("_", "-"),
            default=argparse.SUPPRESS,
            help=described.replace("%", "%%"),
            **options,
        )


def given(arguments: argparse.Namespace, group: Group) -> dict[str, Any]:
    """The parameters of `group` that the command set."""
    return {name: getattr(arguments, name) for name in group.values() if name in arguments}
