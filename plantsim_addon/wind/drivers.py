"""Writes formulas as drivers on a shape-key datablock."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ...core.base.arrays import singles
from .control import SPEED
from .formulas import Curve

_FREE_HANDLE, _LINEAR, _BEZIER = 0, 1, 2  # values of Blender's enumerations, for bulk writes

Source = tuple[str, Any, str]  # a driver variable's ID type, ID and path


def scene_inputs(plant: Any, wind: Any) -> dict[str, Source]:
    """What the expressions read from the scene. Matrices are indexed by column, then row."""
    sources: dict[str, Source] = {
        "speed": ("OBJECT", wind, f'["{SPEED}"]'),
        "fps": ("SCENE", None, "render.fps"),
        "fps_base": ("SCENE", None, "render.fps_base"),
    }
    for letter, owner, column in (
        ("a", plant, 0),
        ("b", plant, 1),
        ("p", plant, 3),
        ("w", wind, 1),
    ):
        for row, axis in enumerate("xyz"):
            sources[letter + axis] = ("OBJECT", owner, f"matrix_world[{column}][{row}]")
    return sources


def drive(keys: Any, path: str, expression: str, sources: dict[str, Source]) -> Any:
    """A driver with a variable for each source that the expression names."""
    curve = (keys.animation_data or keys.animation_data_create()).drivers.new(path)
    curve.keyframe_points.clear()
    driver = curve.driver
    driver.type = "SCRIPTED"
    for name in dict.fromkeys(re.findall(r"\b[a-z]\w*", expression)):
        if name in sources:
            variable = driver.variables.new()
            variable.name = name
            kind, owner, source_path = sources[name]
            if kind == "SCENE":
                # Naming the scene itself would drag it along when the plant is appended.
                variable.type = "CONTEXT_PROP"
                variable.targets[0].context_property = "ACTIVE_SCENE"
            else:
                variable.targets[0].id_type = kind
                variable.targets[0].id = owner
            variable.targets[0].data_path = source_path
    driver.expression = expression
    return curve


def shape_curve(driven: Any, curve: Curve) -> None:
    points, count = driven.keyframe_points, len(curve.knots)
    points.add(count)
    centre = np.column_stack([curve.knots, curve.values])
    if curve.slopes is not None:
        handle = np.column_stack([np.ones(count), curve.slopes]) / 3
        for side, sign in (("left", -1), ("right", 1)):
            points.foreach_set(f"handle_{side}_type", np.full(count, _FREE_HANDLE, np.int32))
            points.foreach_set(f"handle_{side}", singles(centre + sign * handle).ravel())
    points.foreach_set("co", singles(centre).ravel())
    interpolation = _LINEAR if curve.slopes is None else _BEZIER
    points.foreach_set("interpolation", np.full(count, interpolation, np.int32))
    driven.extrapolation = "CONSTANT"
