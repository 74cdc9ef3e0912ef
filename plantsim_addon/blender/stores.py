"""Collections that only hold objects for nodes to instance.

No scene links them, but appending or pasting a plant makes Blender link them all the same. So they
are hidden, and being in a scene does not count as a use while they stay so.
"""

from __future__ import annotations

from typing import Any

import bpy


def new(name: str) -> Any:
    store: Any = bpy.data.collections.new(name)
    store.hide_viewport = store.hide_render = True
    return store


def is_unused(store: Any) -> bool:
    if store.users == 0 or not store.hide_viewport:
        return bool(store.users == 0)
    data: Any = bpy.data
    parents = [*data.collections, *(scene.collection for scene in data.scenes)]
    return bool(store.users == sum(store in parent.children[:] for parent in parents))


def release(store: Any) -> None:
    """Remove a store that is no longer used, with what only it holds."""
    if store is not None and not store.library and is_unused(store):
        only_here = [each for each in store.objects if each.users == 1]
        data = [each.data for each in only_here if each.data and each.data.users == 1]
        bpy.data.batch_remove([store, *only_here, *data])
