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
