"""The second layer: operators and panels on a strict stand-in for bpy."""

import sys

import pytest

import plantsim
from plantsim.core.base import cache

from . import strict_bpy

_ON_BPY = ("operators", "panels", "plantsim_addon")


@pytest.fixture
def bpy(tmp_path, monkeypatch):
    """The stand-in, with the add-on freshly imported and registered on it."""
    stubs = strict_bpy.modules(tmp_path)
    for name, module in stubs.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(cache, "_root", cache._root)  # registering moves it
    plantsim.register()
    yield stubs["bpy"]
    if stubs["bpy"].registered:
        plantsim.unregister()
    for name in list(sys.modules):
        if name.startswith(tuple(f"plantsim.{package}" for package in _ON_BPY)):
            del sys.modules[name]
    for package in _ON_BPY:
        delattr(plantsim, package)


@pytest.fixture
def select_plant(bpy):
    """Makes an object that stores a recipe the active one."""

    def select(recipe, report=None):
        from plantsim.plantsim_addon.plant import records

        plant = strict_bpy.Block(
            name="Plant", type="MESH", data={}, matrix_world=None, modifiers=[]
        )
        records.store(plant, recipe, report or {})
        bpy.data.objects.append(plant)
        bpy.context.object, bpy.context.selected_objects = plant, [plant]
        return plant

    return select


@pytest.fixture
def draw(bpy):
    """Draws every panel and menu whose poll passes, and returns their items."""

    def everything():
        items = []
        for cls in bpy.registered.values():
            shown = issubclass(cls, bpy.types.Panel | bpy.types.Menu)
            if shown and getattr(cls, "poll", bool)(bpy.context):
                drawn = cls()
                drawn.layout = strict_bpy.Layout(bpy, items)
                drawn.draw(bpy.context)
        return items

    return everything
