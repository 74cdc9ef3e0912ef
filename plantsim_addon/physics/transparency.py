"""Cycles' limits on transparent bounces, raised while a scene holds flames, rain or leaf cards."""

from __future__ import annotations

from typing import Any

_NEEDS = "plantsim_layered"  # on an object that draws many transparent surfaces
_BEFORE = "plantsim_bounces"  # on the scene: the user's values of the settings that were raised
_LEAST = {
    "transparent_max_bounces": 256,  # that a ray must be able to pass. Cycles draws the rest black.
    "min_transparent_bounces": 8,  # that every ray passes. Ending rays at random shows as grain.
}


def tag(sprites: Any) -> None:
    sprites[_NEEDS] = True


def fit(scene: Any) -> None:
    """Raise the settings, or give back the user's. One that they have changed since stays."""
    cycles = getattr(scene, "cycles", None)
    if cycles is None:
        return
    before = dict(scene.get(_BEFORE, {}))
    if any(_NEEDS in each for each in scene.objects):
        for name, least in _LEAST.items():
            if getattr(cycles, name) < least:
                before[name] = getattr(cycles, name)
                setattr(cycles, name, least)
        scene[_BEFORE] = before
    elif _BEFORE in scene:
        for name, least in _LEAST.items():
            if getattr(cycles, name) == least:
                setattr(cycles, name, before.get(name, least))
        del scene[_BEFORE]
