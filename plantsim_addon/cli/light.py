"""The flags by which a verb measures the light on its plant."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.light.parameters import LightParameters
from ...core.measure.profile import summary
from .. import api
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, say


def declare(parser: argparse.ArgumentParser) -> None:
    either = argparse.BooleanOptionalAction
    parser.add_argument(
        "--light", action=either, help="measure light, for the report and the organ table"
    )
    outputs.declare(parser, "--plot", [".png"], "draw the light's profiles")
    parser.add_argument("--overlay", action=either, help="colour organs by the light they absorb")
    add_flags(parser, "Light", LightParameters())


def options(arguments: argparse.Namespace) -> dict[str, Any] | None:
    """The checked parameters, or None if light is not wanted."""
    chosen = given(arguments, LightParameters())
    if arguments.light:
        return LightParameters().updated(**chosen).values() | {"overlay": bool(arguments.overlay)}
    unused = [*chosen, *(name for name in ("plot", "overlay") if getattr(arguments, name))]
    if unused and arguments.light is None:
        raise PlantSimError(f"--{unused[0].replace('_', '-')} needs --light")
    if arguments.plot:
        raise PlantSimError("--plot needs --light")
    return None


def measure(
    plant: Any, chosen: dict[str, Any], organs: Path | None, plot: Path | None
) -> dict[str, Any]:
    """What it adds to the report."""
    progress = ProgressLines("Light")
    report = api.canopy_light(plant, organs=organs, plot=plot, progress=progress, **chosen)
    say(summary(report))
    return {"light": report}
