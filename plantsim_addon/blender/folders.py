"""The folders that PlantSim may write to. Blender keeps them when the extension is updated."""

from __future__ import annotations

from pathlib import Path

import bpy

EXTENSION = __name__.removesuffix(".plantsim_addon.blender.folders")


def presets() -> Path:
    return _user_folder("presets")


def kernels() -> Path:
    return _user_folder("kernels")


def _user_folder(name: str) -> Path:
    return Path(bpy.utils.extension_path_user(EXTENSION, path=name))
