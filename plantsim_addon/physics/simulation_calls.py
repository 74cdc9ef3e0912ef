"""The calls of `api` that simulate."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...core.base.progress import Watch, finish
from ...core.motion.physics.world import Effect
from ..blender import current
from ..plant.plots import Plants, listed, objects_in
from . import bakes, events, settings, simulation


def add_obstacle(meshes: Plants) -> None:
    """Make simulated wood collide with these objects, as they move and deform."""
    events.give_roles(objects_in(meshes), "obstacle")


def add_ground(meshes: Plants) -> None:
    """Make simulated wood fall onto these objects, instead of a level floor."""
    events.give_roles(objects_in(meshes), "ground")


def simulate(
    targets: Plants, *, effects: Iterable[Effect] = (), progress: Watch = None, **parameters: Any
) -> bpy.types.Collection:
    """Simulate plants over the scene's frames, with its events and wind and any other `effects`.

    Returns the bake, which stands in for the plants. Keywords override the scene's settings.
    """
    chosen = settings.of(current.scene()).updated(**parameters)
    baking = simulation.simulating(listed(targets), chosen, effects)
    baked: bpy.types.Collection = finish(baking, progress)
    return baked


def clear_simulation(targets: Plants | None = None) -> None:
    """Remove the bakes of these plants or pieces, by default all, and show the plants again."""
    everything = bakes.tokens_in(current.scene())
    bakes.clear(everything if targets is None else map(bakes.token_of, listed(targets)))
