"""Blender properties, derived from the parameters' declarations."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from bpy import props

from ...core.base.parameters import Group, Kind, Spec
from ...core.grow.scan.parameters import UNITS

_BLENDER_UNITS = {"m": "LENGTH", "°": "ROTATION", "m/s": "VELOCITY"}


def stored_properties(group: Group) -> dict[str, Any]:
    """Ordinary properties for a group's parameters, as the annotations of an operator."""
    return {
        name: _property(spec, default=value if spec.kind is Kind.CHOICE else _shown(spec, value))
        for name, spec, value in group.walk()
        if spec.kind not in (Kind.TEXT, Kind.GEOMETRY)
    }


def values_of(owner: Any, group: Group) -> dict[str, Any]:
    """The values of properties that `stored_properties` declared."""
    return {
        name: _meant(spec, getattr(owner, name))
        for name, spec, _ in group.walk()
        if spec.kind not in (Kind.TEXT, Kind.GEOMETRY)
    }


def forwarding_properties(
    group: Group, read: Callable[[str], Any], write: Callable[[str, Any], None]
) -> dict[str, Any]:
    """Properties that hold nothing themselves, so that the recipe stays the only copy.

    `read` may return None, and the default is then shown.
    """

    def forwarded(name: str, spec: Spec, default: Any) -> Any:
        def get(_: Any) -> Any:
            value = read(name)
            return _shown(spec, default if value is None else value)

        def put(_: Any, value: Any) -> None:
            write(name, spec.choices[value] if spec.kind is Kind.CHOICE else _meant(spec, value))

        return _property(spec, get=get, set=put, default=_shown(spec, default))

    return {
        name: forwarded(name, spec, value)
        for name, spec, value in group.walk()
        if spec.kind not in (Kind.TEXT, Kind.GEOMETRY)
    }


def _property(spec: Spec, **more: Any) -> Any:
    unit = _BLENDER_UNITS.get(spec.unit) if spec.kind is Kind.NUMBER else None
    label = f"{spec.label} ({spec.unit})" if spec.unit and not unit else spec.label
    options: dict[str, Any] = {"name": label, "description": spec.help, "options": set(), **more}
    match spec.kind:
        case Kind.SWITCH:
            return props.BoolProperty(**options)
        case Kind.WORDS:
            return props.StringProperty(**options)
        case Kind.COLOUR:
            return props.FloatVectorProperty(subtype="COLOR", min=0, max=1, **options)
        case Kind.CHOICE:
            items = [(key, _titled(key), "", n) for n, key in enumerate(spec.choices)]
            return props.EnumProperty(items=items, **options)
    for prefix, bounds in (("", spec.limits), ("soft_", spec.usual or spec.limits)):
        options[prefix + "min"], options[prefix + "max"] = (_shown(spec, end) for end in bounds)
    if spec.kind is Kind.INTEGER:
        return props.IntProperty(**options)
    low, high = spec.usual or spec.limits
    magnitude = math.floor(math.log10(high - low) + 0.3)
    least = 3 if unit == "LENGTH" else 1  # With a unit, Blender counts all digits.
    options |= {"unit": unit or "NONE", "precision": min(max(2 - magnitude, least), 4)}
    if unit == "ROTATION":
        options |= {"subtype": "ANGLE", "step": 100}
    else:
        options["step"] = min(max(10.0**magnitude, 0.01), 100)  # in hundredths
    return props.FloatProperty(**options)


def _titled(choice: str) -> str:
    """Units keep their case."""
    return choice if choice in UNITS else choice.replace("_", " ").title()


def _shown(spec: Spec, value: Any) -> Any:
    if spec.kind is Kind.CHOICE:
        return spec.choices.index(value) if value in spec.choices else -1
    return math.radians(value) if spec.kind is Kind.NUMBER and spec.unit == "°" else value


def _meant(spec: Spec, value: Any) -> Any:
    """The number that the user typed, without float32's noise, which could even pass a limit."""
    if spec.kind is Kind.COLOUR:
        return tuple(round(part, 5) for part in value)
    if spec.kind is not Kind.NUMBER:
        return value
    typed = float(f"{math.degrees(value) if spec.unit == '°' else value:.6g}")
    return min(max(typed, spec.limits[0]), spec.limits[1])
