"""Operators: they read the context, call the adapter and report."""

import bpy

from ..plantsim_addon.physics import settings
from . import (
    add,
    collisions,
    export,
    files,
    geometry,
    growth,
    inputs,
    job,
    light,
    live,
    physics,
    planting,
    scan,
    shaping,
    stage,
    stand,
    sway,
    tools,
    wind,
)

CLASSES = [
    *add.CLASSES,
    *live.CLASSES,
    *growth.CLASSES,
    *inputs.CLASSES,
    *files.CLASSES,
    *scan.CLASSES,
    *stand.CLASSES,
    *stage.CLASSES,
    *wind.CLASSES,
    *physics.CLASSES,
    *tools.CLASSES,
    *shaping.CLASSES,
    *planting.CLASSES,
    *sway.CLASSES,
    *export.CLASSES,
    *geometry.CLASSES,
    *collisions.CLASSES,
    *light.CLASSES,
]


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    job.register()
    live.register()
    collisions.register()
    light.register()
    settings.register()
    tools.register()
    shaping.register()


def unregister() -> None:
    shaping.unregister()
    tools.unregister()
    settings.unregister()
    light.unregister()
    collisions.unregister()
    live.unregister()
    job.unregister()
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
