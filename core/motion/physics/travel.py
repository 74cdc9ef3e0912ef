"""Plants that are carried about: their roots are led, and the rest follows by inertia."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, rotations, transformed, unit
from .wood import Wood


class Leads(NamedTuple):
    """Where some roots go during one frame."""

    root: Ints
    move: Floats  # (roots, 3) m
    spin: Floats  # (roots, 3) rad, as a rotation vector


class Carriage(NamedTuple):
    leads: Leads
    velocity: Floats  # (nodes, 3) m/s that they would have if their plants were rigid
    axis: Floats  # (nodes, 3) the direction that each segment would have then


def carriage(wood: Wood, frame: int, fps: float, axis: Floats) -> Carriage:
    """For the step from `frame` to the next. `axis` is that of each segment at rest."""
    move, spin, axis = np.zeros((len(wood), 3)), np.zeros((len(wood), 3)), axis.copy()
    for plant, specimen in enumerate(wood.specimens):
        if specimen.travel is not None:
            nodes = wood.nodes(plant)
            now, then = specimen.travel.take([frame, frame + 1], axis=0, mode="clip")
            move[nodes] = transformed(then, wood.rest[nodes]) - transformed(now, wood.rest[nodes])
            turn = then[:3, :3] @ now[:3, :3].T
            sine = (turn - turn.T)[[2, 0, 1], [1, 2, 0]] / 2
            spin[nodes] = unit(sine) * np.arctan2(np.linalg.norm(sine), (np.trace(turn) - 1) / 2)
            # Weight keeps what hangs plumb, so it follows only the turn about the vertical.
            yaw = np.arctan2(then[1, 0] - then[0, 1], then[0, 0] + then[1, 1])
            axis[nodes] = axis[nodes] @ rotations((0, 0, 1), yaw).T
    root = ints(np.flatnonzero(wood.parent < 0))
    return Carriage(Leads(root, move[root], spin[root]), floats(move * fps), axis)
