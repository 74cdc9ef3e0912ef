"""The calls of `api` that reach the members of a stand or of a scanned plot."""

from __future__ import annotations

import bpy

from ...core.base.arrays import Floats, Ints
from ...core.base.progress import Watch, finish
from ..blender import current
from ..plant import plots
from . import members


def trees_of(plot: bpy.types.Object) -> list[bpy.types.Object]:
    """The trees of a scanned plot, in the order of its inventory."""
    return plots.trees_of(plot)


def shelter(stand: bpy.types.Object, direction: float) -> Floats:
    """For each vertex of a stand, its share of a wind that blows toward `direction` degrees."""
    return members.shelter(stand, direction)


def in_view(stand: bpy.types.Object, camera: bpy.types.Object | None = None) -> Ints:
    """The vertices of a stand whose plants the camera, by default the scene's, may see."""
    return members.seen_by(stand, camera or current.scene().camera)


def make_real(stand: bpy.types.Object, index: int, *, progress: Watch = None) -> bpy.types.Object:
    """Replace the instance on a stand's vertex with an ordinary plant at full detail."""
    plant: bpy.types.Object = finish(members.making_real(stand, index), progress)
    return plant
