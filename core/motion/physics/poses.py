"""From the solver's positions and turns to the transforms that skinning takes."""

from __future__ import annotations

import numpy as np

from ...base.arrays import Floats, Singles, floats
from ...base.kernels import kernel
from ...base.vectors import load, store_column, sub
from .algebra import apply, load_quat, read, read_matrix, rotate
from .wood import Wood


def plant_poses(
    wood: Wood, plant: int, position: Floats | Singles, turn: Floats | Singles
) -> Singles:
    """(nodes, 3, 4) for one plant, rest to posed in its own space. Inputs are in world space."""
    nodes, specimen = wood.nodes(plant), wood.specimens[plant]
    matrix = floats(specimen.matrix)
    spaces = floats([matrix[:3, :3].T, np.linalg.inv(matrix[:3, :3])])
    moved = position[nodes] - wood.rest[nodes]
    poses = np.empty((len(moved), 3, 4), np.float32)
    _transforms(specimen.plant.skeleton.position, moved, floats(turn[nodes]), spaces, poses)
    return poses


@kernel
def _transforms(rest: Floats, moved: Floats, turn: Floats, spaces: Floats, poses: Singles) -> None:
    """`spaces` holds the plant's axes in the world, and the matrix from the world to the plant."""
    to_local = read_matrix(spaces, 1, 0)
    for node in range(len(rest)):
        q, origin = load_quat(turn, node), load(rest, node)
        x = apply(to_local, rotate(q, read(spaces, 0, 0)))
        y = apply(to_local, rotate(q, read(spaces, 0, 1)))
        z = apply(to_local, rotate(q, read(spaces, 0, 2)))
        rotated = apply(((x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2])), origin)
        store_column(poses, node, 0, x)
        store_column(poses, node, 1, y)
        store_column(poses, node, 2, z)
        store_column(poses, node, 3, sub(apply(to_local, load(moved, node)), sub(rotated, origin)))
