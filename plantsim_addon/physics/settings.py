"""A scene's own parameters for simulating, which the Physics panel shows."""

from __future__ import annotations

from typing import Any

import bpy

from ...core.pipeline.simulation import SimulationParameters
from ..blender import properties

_GROUP = type(
    "PLANTSIM_PG_physics",
    (bpy.types.PropertyGroup,),
    {"__annotations__": properties.stored_properties(SimulationParameters())},
)


def of(scene: Any) -> SimulationParameters:
    defaults = SimulationParameters()
    return defaults.updated(**properties.values_of(scene.plantsim_physics, defaults))


def store(scene: Any, parameters: SimulationParameters) -> None:
    for name, value in parameters.values().items():
        setattr(scene.plantsim_physics, name, value)


def register() -> None:
    bpy.utils.register_class(_GROUP)
    owner: Any = bpy.types.Scene
    owner.plantsim_physics = bpy.props.PointerProperty(type=_GROUP)


def unregister() -> None:
    owner: Any = bpy.types.Scene
    del owner.plantsim_physics
    bpy.utils.unregister_class(_GROUP)
