"""Blender data that takes too long to make in one slice of a job.

Blender updates a whole node tree after each edit, so a stand's materials and groups take seconds.
They are made over several slices, as are the trees of a plot. Between slices a job may hold only
datablocks, and not their nodes or attributes: after an undo, those would be dangling pointers.
"""

from __future__ import annotations

from typing import Any, TypeVar

import bpy

from ...core.base.progress import Steps

T = TypeVar("T")

_KINDS = (
    "objects",
    "meshes",
    "collections",
    "materials",
    "images",
    "node_groups",
    "actions",
    "armatures",
)


def provisionally(steps: Steps[T], *, keep: bool = True) -> Steps[T]:
    """Run a job. The datablocks that it makes stay only if it succeeds, and if asked to `keep`."""
    made, stays = set[int](), False
    try:
        while True:
            before = _datablocks().keys()
            try:
                progress = next(steps)
            except StopIteration as done:
                result: T = done.value
                stays = keep
                return result
            finally:
                made |= _datablocks().keys() - before
            yield progress
    finally:
        steps.close()
        if not stays:
            bpy.data.batch_remove([block for uid, block in _datablocks().items() if uid in made])


def _datablocks() -> dict[int, Any]:
    return {block.session_uid: block for kind in _KINDS for block in getattr(bpy.data, kind)}
