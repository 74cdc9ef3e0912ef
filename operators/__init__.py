"""Operators: they read the context, call the adapter and report."""

import bpy

from . import add, collisions, export, files, inputs, job, live, scan, stand, sway, wind

CLASSES = [
    *add.CLASSES,
    *live.CLASSES,
    *inputs.CLASSES,
    *files.CLASSES,
    *scan.CLASSES,
    *stand.CLASSES,
    *wind.CLASSES,
    *sway.CLASSES,
    *export.CLASSES,
    *collisions.CLASSES,
]


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    job.register()
    live.register()
    collisions.register()


def unregister() -> None:
    collisions.unregister()
    live.unregister()
    job.unregister()
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
