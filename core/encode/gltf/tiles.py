"""Textures that repeat without a seam."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Singles, eased, singles

OVERLAP = 0.1  # of a tile, that a swatch reaches beyond it on two sides


def seamless(swatch: Singles, size: int) -> Singles:
    """A tile of `size` px, whose first rows and columns fade in from what lay past its last."""
    for _ in range(2):
        tile, beyond = swatch[:size].copy(), swatch[size:]
        fade = eased(np.linspace(0, 1, len(beyond)))[:, None, None]
        tile[: len(beyond)] = beyond + fade * (tile[: len(beyond)] - beyond)
        swatch = tile.swapaxes(0, 1)
    return singles(swatch)
