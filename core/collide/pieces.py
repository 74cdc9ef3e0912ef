"""The connected pieces of a mesh, which stand for organs where nothing labels them."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, ints
from ..indices import joined_pieces


def connected_pieces(vertices: Floats, triangles: Ints) -> Ints:
    """(triangles,) piece numbers from 0, in the order of the pieces' first vertices.

    Vertices in one spot count as one: exporters split them at every seam and sharp edge.
    """
    spots = np.ascontiguousarray(vertices + 0.0).view("V24").ravel()  # Adding 0 turns -0 into 0.
    _, first, spot = np.unique(spots, return_index=True, return_inverse=True)
    leader = joined_pieces(ints(first[spot]), triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    return ints(np.unique(leader[triangles[:, 0]], return_inverse=True)[1])
