"""Leaves flutter about their joints, and trail downwind.

Flutter is too small and too various for principal components, which would drop it first. Instead
it has a sine key and a cosine key at each of a few frequencies. In those keys every leaf has its
own random axes, which gives it its own phase, direction and mixture of the frequencies.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...air.field import in_loop
from ...base import randomness
from ...base.arrays import Floats, Ints, Singles, floats, ints, singles, unit
from ...mesh.plant_mesh import PlantMesh
from ...motion.modal.sway import Sway
from ...plant.organs import OrganKind
from ...plant.plant import Plant

# Hz. No two are in a simple ratio, and all show at 24 frames a second.
FREQUENCIES = (1.7, 2.9, 4.6)
HALF_SPEED = 6.0  # m/s at which flutter has half its full size
CALMEST, WILDEST = 0.3, 1.3  # times that size, in lulls and gusts

# Radians RMS about each axis, at full size. Turning by adding keys stretches real mesh, while an
# instance takes only its direction from its anchor.
_INSTANCE_ANGLE, _MESH_ANGLE = 0.2, 0.035
# Tangents of the angle by which the fullest lean turns an instance downwind: level, and hanging.
_TRAIL = (0.8, 2.2)
_EARLY_TRAIL = 0.3  # the share of that which comes with the early lean, and so in a breeze
_SHOOT_LENGTH = 0.45  # m. Longer shoots, such as a willow's strands, swing slower and less widely.


@dataclass(frozen=True, eq=False)
class Flutter:
    tempo: float  # 1, or less for long shoots
    frequency: Floats  # (tones,) Hz, harmonics of the loop
    vertices: Ints  # those in leaves
    leaf: Ints  # (those,) the leaf that each is in
    lever: Singles  # (those, 3) m from the joint, less toward the base of a blade
    axes: Singles  # (2·tones, leaves, 3) rad
    trail: Singles  # (4, leaves, 3) rad for each unit of the lean's u, v, x and y

    def add_turn(self, offsets: Singles, turn: Singles) -> None:
        """Add to `offsets` (vertices, 3) the leaves' small turns (leaves, 3) about their joints."""
        offsets[self.vertices] += np.cross(turn[self.leaf], self.lever)

    def weights(self, seconds: Floats, speed: float, gust: Floats) -> Floats:
        """(times, 2·tones), given the shared gust along the wind at those times."""
        size = speed / (speed + HALF_SPEED) * np.clip(1 + gust / 2, CALMEST, WILDEST)
        return floats(size[:, None] * waves_at(seconds, self.frequency))


def waves_at(seconds: Floats, frequency: Floats) -> Floats:
    """(times, 2·tones) the cosine and then the sine of each tone."""
    angle = 2 * np.pi * np.outer(seconds, frequency)
    return floats(np.stack([np.cos(angle), np.sin(angle)], axis=2).reshape(len(seconds), -1))


def flutter_of(
    plant: Plant, mesh: PlantMesh, sway: Sway, amount: float, seed: int
) -> Flutter | None:
    """None if nothing flutters."""
    organs, shapes = plant.organs, plant.shapes
    is_leaf = organs.kind == OrganKind.LEAF
    rows = np.flatnonzero(is_leaf)
    if not amount or not len(rows):
        return None
    vertex_organ = mesh.vertex_organ(plant)
    vertices = np.flatnonzero(np.r_[is_leaf, False][vertex_organ])
    row = vertex_organ[vertices]
    leaf = (np.cumsum(is_leaf) - 1)[row]

    instanced = shapes.instanced[organs.shape[rows]]
    reach = shapes.reach()[organs.shape[rows]]
    blade = (reach > 0) & ~instanced
    along = (mesh.place[vertices] - organs.place[row]) / np.maximum(reach, 1e-9)[leaf]
    lever = mesh.vertices[vertices] - singles(organs.origin)[row]
    lever *= singles(np.where(blade[leaf], along, 1))[:, None]

    speed = plant.skeleton.at(organs.place[rows], sway.bending.speed)
    vigour = amount * np.sqrt(speed / max(np.quantile(speed, 0.9), 1e-30)).clip(0.3, 1)
    vigour *= plant.skeleton.at(organs.place[rows] + reach, sway.loads.freedom)
    vigour[organs.nested[rows]] = 0
    centre = (
        np.add.reduceat(shapes.vertices, shapes.vertex_start[:-1])
        / np.diff(shapes.vertex_start)[:, None]
    )
    arm = np.einsum("nij,nj->ni", organs.rotation[rows], centre[organs.shape[rows]])
    length = 2 * instanced * organs.scale[rows] * np.linalg.norm(arm, axis=1)
    shortness = _SHOOT_LENGTH / np.maximum(length, _SHOOT_LENGTH)
    angle = vigour * np.sqrt(shortness) * np.where(instanced, _INSTANCE_ANGLE, _MESH_ANGLE)
    key, index, axis = np.ix_(np.arange(2 * len(FREQUENCIES)), rows, np.arange(3))
    draws = 2 * randomness.uniform(seed, "flutter", index, 3 * key + axis) - 1  # variance 1/3
    axes = draws * np.sqrt(3 / len(FREQUENCIES)) * angle[:, None]

    trail = vigour * instanced * np.interp(-unit(arm)[:, 2], (0, 1), _TRAIL)
    trail *= 0.7 + 0.6 * randomness.uniform(seed, "trail", rows)
    downwind = np.kron([[_EARLY_TRAIL], [1 - _EARLY_TRAIL]], np.eye(3)[:2])
    toward_wind = np.cross(unit(arm), downwind[:, None])
    tempo = float(np.median(shortness) ** 0.8)
    return Flutter(
        tempo=tempo,
        frequency=in_loop(tempo * floats(FREQUENCIES), sway.period),
        vertices=ints(vertices),
        leaf=ints(leaf),
        lever=singles(lever),
        axes=singles(axes),
        trail=singles(toward_wind * trail[:, None]),
    )
