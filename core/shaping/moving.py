"""Bending, lengthening and thickening a limb. Each moves the mesh as the user has left it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, Singles, floats, ints, rotations, singles, unit
from ..base.errors import PlantSimError
from ..base.indices import chain_ends
from ..mesh.plant_mesh import PlantMesh
from ..mesh.skin import bind, skin
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..plant.subtrees import path_sum
from .addresses import emerged

FACTORS = (0.1, 5.0)  # by which one edit may change a length or a radius
_ROUNDS, _MOST_TURN = 24, 0.35  # of bending; and rad in one, summed over the chain
_STRAIGHTENING = 0.4  # the share of its crookedness that pulling may take out of a limb


class Moved(NamedTuple):
    plant: Plant
    mesh: PlantMesh


def free_part(skeleton: Skeleton, limb: Ints) -> Ints:
    """The nodes whose segments lie outside the bearer, so that moving them spares its bark."""
    starts = emerged(skeleton, limb) - skeleton.segment_length[limb]
    is_free = (starts > 0) | (limb == limb[-1])
    return ints(limb[is_free])


def turns_toward(skeleton: Skeleton, chain: Ints, target: Floats) -> Floats:
    """(chain, 3) rotation vectors that bring its last node as near to a target as it can reach.

    Damped least squares gives the least bending, in which thin wood gives way somewhat more.
    """
    joints = skeleton.position[np.r_[skeleton.below[chain[0]], chain]]
    length, chord = skeleton.segment_length[chain], np.linalg.norm(joints[-1] - joints[0])
    reach = np.linalg.norm(target - joints[0])
    reach = np.clip(reach, 0.5 * chord, chord + _STRAIGHTENING * (length.sum() - chord))
    target = joints[0] + unit(target - joints[0]) * reach
    give = length / np.sqrt(skeleton.radius[chain])
    turns, give = np.zeros((len(chain), 3)), give / give.sum()
    for _ in range(_ROUNDS):
        rotation, posed = _posed(joints, turns, 1)
        miss, arms = target - posed[-1], posed[-1] - posed[:-1]
        if np.linalg.norm(miss) < 1e-3:
            break
        spread = (arms.T * give) @ arms
        force = np.linalg.solve(1.002 * np.trace(spread) * np.eye(3) - spread, miss)
        step = give[:, None] * np.cross(arms, force)
        step /= max(np.linalg.norm(step, axis=1).sum() / _MOST_TURN, 1)
        turns += np.einsum("nji,nj->ni", rotation, step)
    return floats(turns.round(6))


def length_factor(skeleton: Skeleton, chain: Ints, metres: float) -> float:
    length = float(skeleton.segment_length[chain].sum())
    low, high = ((each - 1) * length for each in FACTORS)
    if not low <= metres <= high:
        raise PlantSimError(f"this limb's length can change by {low:.3g} to {high:.3g} m")
    return 1 + metres / length


def _posed(joints: Floats, turns: Floats, stretch: float) -> tuple[Floats, Floats]:
    """Each segment's whole rotation, and where the joints are then."""
    rotation, span = rotations(unit(turns), np.linalg.norm(turns, axis=1)), 1
    while span < len(rotation):
        rotation[span:] = rotation[:-span] @ rotation[span:]
        span *= 2
    segments = stretch * np.einsum("nij,nj->ni", rotation, np.diff(joints, axis=0))
    return rotation, np.vstack([joints[:1], segments]).cumsum(axis=0)


class Mover:
    """What a chain of nodes bears, bound once so that a drag can pose it in every frame."""

    def __init__(self, plant: Plant, mesh: PlantMesh, chain: Ints) -> None:
        self._plant, self._mesh, self._chain, skeleton = plant, mesh, chain, plant.skeleton
        link = np.full(len(skeleton), -1)
        link[chain] = np.arange(len(chain))
        self._link = link[chain_ends(np.where(link < 0, skeleton.below, np.arange(len(link))))]
        self._rows = np.flatnonzero(self._link[ints(np.ceil(mesh.place))] >= 0)
        self._bound = bind(skeleton, mesh.vertices[self._rows], mesh.place[self._rows])

    def vertices(self, turns: Floats, stretch: float) -> Singles:
        vertices = self._mesh.vertices.copy()
        vertices[self._rows] = skin(self._bound, singles(self._poses(turns, stretch)))
        return vertices

    def moved(self, turns: Floats, stretch: float) -> Moved:
        skeleton, organs = self._plant.skeleton, self._plant.organs
        poses = self._poses(turns, stretch)
        blended = skeleton.at(organs.place, poses)
        heading, left = (unit((blended[..., :3] @ organs.rotation)[..., k]) for k in (0, 1))
        up = unit(np.cross(heading, left))
        is_moved = self._link[ints(np.ceil(organs.place))] >= 0
        rotation = np.stack([heading, np.cross(up, heading), up], axis=2)
        plant = replace(
            self._plant,
            skeleton=replace(skeleton, position=_carried(poses, skeleton.position)),
            organs=replace(
                organs,
                origin=_carried(blended, organs.origin),
                rotation=np.where(is_moved[:, None, None], rotation, organs.rotation),
            ),
        )
        return Moved(plant, replace(self._mesh, vertices=singles(self.vertices(turns, stretch))))

    def _poses(self, turns: Floats, stretch: float) -> Floats:
        skeleton = self._plant.skeleton
        joints = skeleton.position[np.r_[skeleton.below[self._chain[0]], self._chain]]
        rotation, posed = _posed(joints, turns, stretch)
        shift = posed[1:] - np.einsum("nij,nj->ni", rotation, joints[1:])
        poses = np.concatenate([np.dstack([rotation, shift]), np.eye(3, 4)[None]])
        return floats(poses[self._link])


def _carried(poses: Floats, points: Floats) -> Floats:
    return floats(np.einsum("nij,nj->ni", poses[..., :3], points) + poses[..., 3])


def thickened(plant: Plant, mesh: PlantMesh, first: int, factor: float) -> Moved:
    """From a node on. The thinner the wood, the less it changes, and twigs stay as they are."""
    skeleton, organs = plant.skeleton, plant.organs
    is_borne = path_sum(skeleton.parent, np.arange(len(skeleton)) == first) > 0
    twig = 0.99 * skeleton.radius.min()
    share = 3 * np.log(skeleton.radius / twig) / np.log(skeleton.radius[first] / twig)
    is_own = skeleton.branch == skeleton.branch[first]
    factors = factor ** (is_borne * np.minimum(np.where(is_own, share, share / 4), 1))
    node = ints(np.ceil(mesh.place))
    rows = np.flatnonzero(is_borne[node] & (mesh.get("anchor", "POINT") == 0))
    place, vertices = mesh.place[rows], mesh.vertices.copy()
    own = np.where(node[rows] == first, factors[first], skeleton.at(place, factors))
    offset = vertices[rows] - skeleton.at(place, skeleton.position)
    axis = unit(skeleton.position - skeleton.position[skeleton.below])[node[rows]]
    offset -= axis * (offset * axis).sum(axis=1, keepdims=True)
    vertices[rows] += offset * (own - 1)[:, None]
    layers = dict(mesh.layers)
    if "girth" in layers and (girth := mesh.get("girth", "POINT", np.float32(0)).copy()).any():
        girth[rows] *= own
        layers["girth"] = layers["girth"]._replace(values=girth)
    plant = replace(
        plant,
        skeleton=replace(skeleton, radius=skeleton.radius * factors),
        organs=replace(
            organs, joint_radius=organs.joint_radius * skeleton.at(organs.place, factors)
        ),
    )
    return Moved(plant, replace(mesh, vertices=vertices, layers=layers))
