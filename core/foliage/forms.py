"""Leaf forms, which are JSON files. docs/leaves.md describes their keys."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any, NamedTuple

from ..base.attachments import Text
from ..base.errors import PlantSimError
from ..base.files import DATA

FOLDER = DATA / "leaves"
BUILDS = ("blade", "brush", "spray", "leaflet", "whips", "sprig")
MOST_POINTS = 40

Rows = tuple[tuple[float, ...], ...]


class LeafForm(NamedTuple):
    """Lengths are in those of a blade, or of a needle."""

    build: str = "blade"
    margin: Rows = ()
    teeth: tuple[float, ...] = (0, 0)  # their number on one side, and their depth
    veins: tuple[float, ...] = (0, 45, 0)  # pairs, degrees from their rib, and forward curve
    ribs: Rows = ()  # where each leaves the midrib, and its end
    leaflets: tuple[float, ...] = (1, 1, 0)  # number, length, and degrees; 0 for a fan
    cords: tuple[float, ...] = (0, 0, 0)  # of scale leaves: number, degrees and half-width
    pucker: float = 0.0
    wave: float = 0.0
    lopsided: float = 0.0
    pale_veins: float = 1.0
    widths: Rows = ()
    spacing: float = 0.1  # of twig for each needle
    width: float = 0.1
    angles: tuple[float, ...] = (60, 40)  # degrees from the twig, at its foot and at its tip
    flatness: float = 0.0  # 0 for needles all round the twig, 1 for two rows
    core: float = 0.05  # the twig's radius, with the feet of the needles that are not drawn
    bunch: float = 1  # needles from one bud


_LIMITS: dict[str, Any] = {
    "margin": ((-0.3, 1), (0.005, 0.66), (0, 1)),
    "ribs": ((0, 1), (-0.3, 1), (0, 0.66)),
    "widths": ((0, 1), (0, 0.6)),
    "teeth": ((0, 100), (0, 0.1)),
    "veins": ((0, 40), (5, 90), (0, 1)),
    "leaflets": ((1, 25), (0.05, 1), (0, 90)),
    "cords": ((0, 16), (0, 80), (0, 0.05)),
    "angles": ((0, 120), (0, 120)),
    "spacing": (0.01, 2),
    "width": (0.01, 1),
    "bunch": (1, 50),
}


def form_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.json")))


@lru_cache(maxsize=64)
def shipped_form(name: str) -> Text:
    return Text.read(FOLDER / f"{name}.json")


@lru_cache(maxsize=64)
def parse_form(text: Text) -> LeafForm:
    try:
        form = LeafForm(**{key: _checked(key, v) for key, v in json.loads(text.body).items()})
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise PlantSimError(f"{text.name} is no leaf form: {error}") from error
    shares = [share for share, *_ in form.widths]
    if form.build == "blade" and len(form.margin) < 2:
        raise PlantSimError(f"{text.name}: a blade needs a margin of two points or more")
    is_strip = len(shares) > 2 and shares == sorted(set(shares)) and any(w[1] for w in form.widths)
    if form.build in BUILDS[3:] and not is_strip:
        raise PlantSimError(f"{text.name}: it needs three widths or more, from base to tip")
    return form


def _checked(key: str, value: Any) -> Any:
    if key not in LeafForm._fields:
        raise ValueError(f"{key!r} is not one of {', '.join(LeafForm._fields)}")
    if key == "build":
        if value not in BUILDS:
            raise ValueError(f"build must be one of {', '.join(BUILDS)}")
        return value
    limits = _LIMITS.get(key, (0, 2))
    if key in ("margin", "ribs", "widths"):
        if len(value) > MOST_POINTS:
            raise ValueError(f"{key} may have {MOST_POINTS} points")
        # A margin's third number marks a corner, and may be left out.
        rows = ([*row, 0][:3] if key == "margin" else row for row in value)
        return tuple(_numbers(key, row, limits) for row in rows)
    return (
        _numbers(key, value, limits)
        if isinstance(limits[0], tuple)
        else _numbers(key, [value], [limits])[0]
    )


def _numbers(key: str, values: Any, limits: Any) -> tuple[float, ...]:
    if len(values) != len(limits) or not all(
        isinstance(v, int | float) and a <= v <= b for v, (a, b) in zip(values, limits, strict=True)
    ):
        ranges = ", ".join(f"{low:g} to {high:g}" for low, high in limits)
        raise ValueError(f"{key} takes {ranges}, not {values!r:.60}")
    return tuple(map(float, values))
