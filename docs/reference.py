"""Writes parameters.md from the declarations: `./run python -m plantsim.docs.reference`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.base.parameters import Group, Kind, Spec
from ..core.encode.gltf.parameters import ExportParameters
from ..core.grow.scan.parameters import ScanOptions
from ..core.grow.soil.parameters import SoilParameters
from ..core.io.developing import Camera
from ..core.io.picture import Picture
from ..core.light.parameters import LightParameters
from ..core.measure.parameters import SwayParameters
from ..core.pipeline.recipe import KINDS, NEW_FOREST, PrunableRecipe
from ..core.pipeline.simulation import EVENTS, SimulationParameters

PAGE = Path(__file__).with_name("parameters.md")
_INTRODUCTION = """# Parameters

Each name is a keyword of `api` and, with hyphens, a flag. A species sets its own defaults.
`docs/reference.py` generates this page.
"""


def page() -> str:
    groups: dict[str, Group] = {"All plants": PrunableRecipe()}
    groups |= {kind.title(): recipe().plant for kind, recipe in KINDS.items()}
    groups["Forest"] = NEW_FOREST.plant
    groups |= {"Reading a scan": ScanOptions()}
    groups |= {"Simulation": SimulationParameters()}
    groups |= {f"Event: {kind}": event for kind, event in EVENTS.items()}
    groups |= {"Pictures": Picture(), "Export": ExportParameters(), "Recordings": SwayParameters()}
    groups |= {"Soil": SoilParameters(), "Photos": Camera()}
    groups |= {"Light": LightParameters()}
    shown: dict[Group, str] = {}
    return _INTRODUCTION + "".join(
        text for title, group in groups.items() for text in _sections(title, group, 2, shown)
    )


def _sections(title: str, group: Group, depth: int, shown: dict[Group, str]) -> Iterator[str]:
    specs = {name: spec for name, spec in group.specs().items() if not spec.internal}
    if not specs:
        return
    yield f"\n{'#' * depth} {title}\n\n"
    if shown.setdefault(group, title) is not title:
        yield f"As {shown[group]} above.\n"
        return
    yield "| Name | Default | Takes | Meaning |\n| --- | --- | --- | --- |\n"
    for name, spec in specs.items():
        if spec.kind is not Kind.GROUP:
            yield f"| `{name}` | {_value(getattr(group, name))} | {_takes(spec)} | {spec.help} |\n"
    for name, spec in specs.items():
        if spec.kind is Kind.GROUP:
            yield from _sections(f"{title}: {spec.label}", getattr(group, name), depth + 1, shown)


def _value(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_value, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else value if isinstance(value, str) else f"{value:,.10g}"


def _takes(spec: Spec) -> str:
    if spec.kind in (Kind.NUMBER, Kind.INTEGER):
        return f"{_value(spec.limits[0])} to {_value(spec.limits[1])} {spec.unit}".rstrip()
    named = {Kind.COLOUR: "linear RGB", Kind.TEXT: "a file", Kind.GEOMETRY: "a mesh"}
    named |= {Kind.WORDS: "text", Kind.SWITCH: "on, off"}
    return "a curve" if spec.is_curve else named.get(spec.kind) or ", ".join(spec.choices)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
