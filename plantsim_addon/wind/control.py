"""The scene's Wind object: an arrow that every plant follows."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...core.air.parameters import FASTEST_WIND, WindParameters
from ...core.base.arrays import Floats, floats
from ...core.base.errors import PlantSimError
from ..blender import current, versions
from ..blender.drivers import Source, drive, drivers_of
from ..plant import records
from ..plant.own_keys import OWNED

NAME = "Wind"
SPEED = "speed"
_MARK = "plantsim_wind"


def find_wind(scene: Any) -> Any:
    """The scene's Wind object, even if it has been renamed, or None."""
    winds = [o for o in scene.objects if SPEED in o and _MARK in o]
    return min(winds, key=lambda wind: (wind.name != NAME, wind.name), default=None)


def ensure_wind(scene: Any, speed: float, direction: float) -> Any:
    """The scene's Wind object as it is, or else a new one with this speed and direction."""
    wind = find_wind(scene)
    if wind is None:
        objects: Any = bpy.data.objects
        wind = objects.new(NAME, None)
        wind[_MARK] = True
        wind.empty_display_type = "SINGLE_ARROW"
        wind.empty_display_size = 2 / current.metres()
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
        _take_over(scene, wind)
    return wind


def speed_of(wind: Any) -> Source:
    return Source(wind, f'["{SPEED}"]')


def steer(modifier: Any, wind: Any) -> None:
    """Tie a modifier's inputs Wind and Speed to the Wind object."""
    versions.set_modifier_input(modifier, "Wind", wind)
    path = versions.modifier_input_path(modifier, "Speed")
    if wind:
        drive(modifier.id_data, path, "speed", speed=speed_of(wind))


def _take_over(scene: Any, wind: Any) -> None:
    """Give a new Wind object the plants of any that were deleted."""
    data: Any = bpy.data
    # Deleting leaves an object in the file while a modifier names it.
    for gone in [o for o in data.objects if _MARK in o and not (o.users_scene or o.library)]:
        gone.user_remap(wind)
        data.objects.remove(gone)
        wind.name = NAME
    for plant in filter(records.is_plant, scene.objects):
        for modifier in () if plant.library else plant.modifiers:
            tree: Any = getattr(modifier, "node_group", None)
            is_ours = tree and any(key.startswith("plantsim_") for key in tree.keys())  # noqa: SIM118
            if (
                is_ours
                and "Wind" in tree.interface.items_tree
                and not versions.modifier_input(modifier, "Wind")
            ):
                steer(modifier, wind)
    for keys in data.shape_keys:
        for curve in drivers_of(keys) if OWNED in keys and not keys.library else ():
            for variable in curve.driver.variables:
                # Format 1 keys read the direction as wx and wy.
                if variable.name in (SPEED, "wx", "wy") and variable.targets[0].id is None:
                    variable.targets[0].id = wind
            curve.is_valid = curve.driver.is_valid = True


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
    """The speed, and the direction in degrees from the world's +X, that plants now feel."""
    # The Y axis is across the wind whether the arrow lies flat or has been stood upright.
    across = wind.matrix_world.col[1]
    if not isinstance(wind[SPEED], int | float):
        raise PlantSimError(f"the {SPEED} of {wind.name!r} must be a number")
    speed = min(max(float(wind[SPEED]), 0.0), FASTEST_WIND)
    return speed, math.degrees(math.atan2(-across.x, across.y))


def turned(direction: float, matrix: ArrayLike) -> float:
    """Degrees from +X that a level direction has after a transform."""
    angle = math.radians(direction)
    x, y = floats(matrix)[:2, :2] @ (math.cos(angle), math.sin(angle))
    return math.degrees(math.atan2(y, x))


def to_world(plant: Any) -> Floats:
    """(4, 4) from the frame in which a plant or stand grew."""
    from ..plant import storage

    return floats(np.array(plant.matrix_world) @ storage.applied_to(plant.data))


def own_direction(plant: Any, direction: float) -> float:
    """A direction in the world, in degrees from the plant's own +X."""
    return turned(direction, np.linalg.pinv(to_world(plant)))
