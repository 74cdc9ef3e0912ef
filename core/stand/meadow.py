"""Patches of ground plants, sown edge to edge over a terrain."""

from __future__ import annotations

import numpy as np

from ..base.arrays import floats, ints
from ..base.errors import PlantSimError
from ..base.randomness import normal, uniform
from ..grow.sward.parameters import SPACING
from ..spatial.land import Land, survey
from ..spatial.patches import patches, ripples
from .drilling import covering_lattice, sown_cells
from .layout import Layout, sunk
from .parameters import TREE_TURNS, MeadowParameters

VARIANTS = 6
_SHIFT = 0.2  # spacings that a patch strays from its place in the lattice
_DEPTH = 0.003  # m that it is sunk, at most


def sow(meadow: MeadowParameters, seed: int) -> Layout:
    """Where the painted density is low, patches are both fewer and shorter."""
    terrain, limit = meadow.ground.terrain, meadow.ground.slope_limit
    land = Land.of_mesh(terrain, limit) if terrain else Land.centred(meadow.width, meadow.length)
    lattice = covering_lattice(land, np.full(2, SPACING), 0)
    triangle, height, density = survey(land, lattice)
    i, j = sown_cells(density, seed)
    if not len(i):
        raise PlantSimError("the meadow is empty: its terrain is too small, or its density too low")

    cell, slope = np.ravel_multi_index((i, j), density.shape), land.slope[triangle[i, j]]
    shift = _SHIFT * SPACING * (2 * uniform(seed, "shift", cell[:, None], np.arange(2)) - 1)
    x, y = (lattice.points(i, j) + shift).T
    vigour, colour, drift = (
        patches(ripples(seed, purpose, size), x, y)
        for purpose, size in (("vigour", 3.0), ("colour", 5.0), ("drifts", 4.0))
    )
    tall = np.exp(meadow.unevenness * (0.3 * vigour + 0.12 * normal(seed, "height", cell)))
    # Each variant has its own flowers, which so come in drifts.
    variant = np.floor(1.2 * drift + 1.1 * normal(seed, "variant", cell)) % VARIANTS
    turn = np.floor(TREE_TURNS * uniform(seed, "turn", cell)) + 0.08 * normal(seed, "twist", cell)
    level = height[i, j] + (shift * slope).sum(axis=1)
    return Layout(
        position=sunk(np.column_stack([x, y, level]), _DEPTH * uniform(seed, "depth", cell)),
        prototype=ints(variant),
        turn=floats(2 * np.pi * turn / TREE_TURNS),
        scale=np.column_stack([np.ones((len(i), 2)), tall * (0.5 + 0.5 * density[i, j])]),
        slope=slope,
        tint=np.exp(meadow.unevenness * (colour - 0.5 * vigour)[:, None] * (0.26, 0.1, 0.02)),
    )
