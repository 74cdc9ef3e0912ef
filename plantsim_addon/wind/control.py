"""The scene's Wind object: an arrow that every plant's drivers read."""

from __future__ import annotations

import math
from typing import Any

import bpy

from ...core.air.parameters import FASTEST_WIND, WindParameters
from ...core.base.errors import PlantSimError

NAME = "Wind"
SPEED = "speed"
_MARK = "plantsim_wind"


def find_wind(scene: Any) -> Any:
    """The scene's Wind object, even if it has been renamed, or None."""
    winds = [o for o in scene.objects if SPEED in o and (_MARK in o or o.name == NAME)]
    return min(winds, key=lambda wind: (wind.name != NAME, wind.name), default=None)


def ensure_wind(scene: Any, speed: float, direction: float) -> Any:
    """The scene's Wind object as it is, or else a new one with this speed and direction."""
    wind = find_wind(scene)
    if wind is None:
        objects: Any = bpy.data.objects
        wind = objects.new(NAME, None)
        wind[_MARK] = True
        wind.empty_display_type = "SINGLE_ARROW"
        wind.empty_display_size = 2
        wind.show_in_front = True
        # Blender draws the arrow along Z.
        wind.rotation_euler.y = math.pi / 2
        wind.lock_rotation = (True, True, False)
        set_wind(wind, speed, direction)
        wind.id_properties_ui(SPEED).update(
            min=0.0,
            max=FASTEST_WIND,
            soft_min=0.0,
            soft_max=30.0,
            default=WindParameters().wind,
            description="Mean wind speed in m/s, 10 m above open ground",
        )
        scene.collection.objects.link(wind)
    return wind


def set_wind(wind: Any, speed: float | None = None, direction: float | None = None) -> None:
    """Change the speed (m/s), or where the wind blows to (degrees anticlockwise from +X)."""
    if speed is not None:
        wind[SPEED] = WindParameters(wind=speed).wind
    if direction is not None:
        checked = WindParameters(wind_direction=direction).wind_direction
        wind.rotation_mode = "XYZ"
        wind.rotation_euler.z = math.radians(checked)
    wind.update_tag()


def speed_and_direction(wind: Any) -> tuple[float, float]:
    """The speed, and the direction in degrees from the world's +X, that drivers now see."""
    # The Y axis is across the wind whether the arrow lies flat or has been stood upright.
    across = wind.matrix_world.col[1]
    if not isinstance(wind[SPEED], int | float):
        raise PlantSimError(f"the {SPEED} of {wind.name!r} must be a number")
    speed = min(max(float(wind[SPEED]), 0.0), FASTEST_WIND)
    return speed, math.degrees(math.atan2(-across.x, across.y))


def own_direction(plant: Any, direction: float) -> float:
    """A direction in the world, in degrees from the plant's own +X."""
    cos, sin = math.cos(math.radians(direction)), math.sin(math.radians(direction))
    axes = (plant.matrix_world.col[axis].xyz.normalized() for axis in (0, 1))
    x, y = (axis.x * cos + axis.y * sin for axis in axes)
    return math.degrees(math.atan2(y, x))


def felt_wind(plant: Any, wind: Any) -> tuple[float, float]:
    speed, direction = speed_and_direction(wind)
    return speed, own_direction(plant, direction)
