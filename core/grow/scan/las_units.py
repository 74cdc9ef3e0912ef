"""The units of a LAS file's coordinates, from its coordinate system as WKT or as GeoTIFF keys."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ...base.arrays import Floats, floats

_LEVEL_KEY, _VERTICAL_KEY = 3076, 4099
_GEOTIFF_METRES = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
_VERTICAL = re.compile(r"\bVERT(?:_CS|CRS|ICALCRS)\[")
_UNIT = re.compile(r'\b(?:LENGTH)?UNIT\[\s*"[^"]*"\s*,\s*(\d*\.?\d+)')


def las_units(records: Iterable[Any]) -> Floats:
    """(3,) metres in a unit of x, y and z. Height has the level unit unless it names its own."""
    level = vertical = None
    for record in records:
        if isinstance(text := getattr(record, "string", None), str):
            plan, *height = _VERTICAL.split(text)
            # A system's own unit comes after those of the ellipsoid and the projection.
            level = _last_unit(plan) if "PROJ" in plan else level
            vertical = _last_unit(height[0]) if height else vertical
        keys = {key.id: key.value_offset for key in getattr(record, "geo_keys", ())}
        level = level or _GEOTIFF_METRES.get(keys.get(_LEVEL_KEY, 0))
        vertical = vertical or _GEOTIFF_METRES.get(keys.get(_VERTICAL_KEY, 0))
    return floats([level or 1, level or 1, vertical or level or 1])


def _last_unit(text: str) -> float | None:
    found = _UNIT.findall(text)
    return float(found[-1]) if found else None
