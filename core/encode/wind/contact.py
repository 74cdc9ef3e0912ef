"""Neighbours in a crop hold each other, so that their leaves do not cross in wind.

Solving contacts would need the frame before. But organs that all move with one smooth field cannot
cross. So the stems' mean sway about each point of a lattice defines such a field, and each node
departs from it only by its own room: part of the gap to the nearest other shoot.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints
from ...base.indices import chain_ends
from ...base.kernels import kernel
from ...mesh.plant_mesh import PlantMesh
from ...plant.organs import OrganKind
from ...plant.plant import Plant
from ...plant.skeleton import Skeleton
from ...spatial.neighbours import nearest

PROFILE = 1.6  # The travel of a stem in a crop grows as its height to this power.
# Travel of the canopy's top over its height, between which leaves begin to slide over each other
# and are free. Held any longer, they would be seen to stretch.
SLIDING = (0.18, 0.45)
_CELL, _SPREAD = 0.15, 0.12  # m: of the lattice, and the standard deviation of its weights
_STEMS = 32  # nearest ones, that a point of the lattice averages
_NEIGHBOURS = 24  # nearest segments, among which another shoot is sought
_SHARE = 0.25  # of a gap. The neighbour takes as much, and gaps are only known roughly.
_TAPER = 0.1  # Room grows by no more than this along an organ, which bounds its stretch.


class Contacts(NamedTuple):
    """The sway at point j of the lattice is the sum of weight · travel over its row of tops."""

    height: float  # m, of the canopy
    top: Ints  # (points, stems) nodes
    weight: Floats  # (points, stems)
    leader: Ints  # (nodes,) the node whose correction each takes. An ear is moved whole.
    room: Floats  # (nodes,) m
    corners: Ints  # (nodes, 2) the points at its cell's least Y. Each is followed by its neighbour.
    within: Floats  # (nodes, 3) shares of its cell along X and Y, and of the canopy's height


def contacts_of(plant: Plant, mesh: PlantMesh) -> Contacts | None:
    """None for wood, and for a lone shoot."""
    skeleton = plant.skeleton
    tops = ints(skeleton.branch_start[1:][skeleton.is_stem] - 1)
    if skeleton.is_wood.any() or len(tops) < 2:
        return None
    position = skeleton.position - (0, 0, skeleton.position[skeleton.parent < 0, 2].min())
    height = max(float(position[:, 2].max()), 1e-3)
    share = floats(position / (_CELL, _CELL, height))
    cell = np.floor(share[:, :2])
    within = floats(np.c_[share[:, :2] - cell, share[:, 2].clip(0)])

    # Only cells that hold a node get points, since plants may stand far apart.
    cell_code = cell[:, 0] + 1j * cell[:, 1]
    points = np.unique(np.unique(cell_code)[:, None] + np.array([0, 1j, 1, 1 + 1j]))
    corners = ints(np.searchsorted(points, cell_code[:, None] + np.array([0, 1])))
    lattice = floats(_CELL * np.c_[points.real, points.imag, np.zeros(len(points))])
    near = nearest(position[tops] * (1, 1, 0), lattice, min(_STEMS, len(tops)))
    closeness = np.exp((near.distance[:, :1] ** 2 - near.distance**2) / (2 * _SPREAD**2))
    profile = within[tops[near.point], 2] ** PROFILE
    weight = closeness * profile / ((closeness * profile**2).sum(axis=1, keepdims=True) + 1e-9)

    leader = _leaders(plant)
    room = _room(skeleton, mesh, leader)
    return Contacts(height, tops[near.point], weight, leader, room, corners[leader], within[leader])


def _leaders(plant: Plant) -> Ints:
    skeleton, organs = plant.skeleton, plant.organs
    base = ints(np.ceil(organs.place[organs.kind == OrganKind.EAR]))
    last = skeleton.branch_start[1:] - 1
    last[skeleton.branch[base]] = base
    return ints(np.minimum(np.arange(len(skeleton)), last[skeleton.branch]))


def _room(skeleton: Skeleton, mesh: PlantMesh, leader: Ints) -> Floats:
    """Each segment counts as a ball that holds the width of its organ."""
    middle = (skeleton.position + skeleton.position[skeleton.below]) / 2
    aside = mesh.vertices - skeleton.at(mesh.place, skeleton.position)
    width, room = np.zeros(len(skeleton)), np.full(len(skeleton), np.inf)
    _widest(ints(np.ceil(mesh.place)), floats(aside), width)
    radius = np.hypot(width, skeleton.segment_length / 2)
    near, shoot = nearest(middle, middle, min(_NEIGHBOURS, len(middle))), chain_ends(skeleton.below)
    gaps = near.distance - radius[:, None] - radius[near.point]
    gaps[shoot[near.point] == shoot[:, None]] = np.inf
    gap = np.minimum(gaps.min(axis=1), near.distance[:, -1]).clip(0)
    _taper(skeleton.below, leader, skeleton.segment_length, floats(_SHARE * gap), room)
    return room[leader]


@kernel
def _widest(node: Ints, aside: Floats, width: Floats) -> None:
    for vertex in range(len(node)):
        squared = aside[vertex, 0] ** 2 + aside[vertex, 1] ** 2 + aside[vertex, 2] ** 2
        width[node[vertex]] = max(width[node[vertex]], squared**0.5)


@kernel
def _taper(below: Ints, leader: Ints, length: Floats, of_segment: Floats, room: Floats) -> None:
    """The most `room` that passes no segment's own at either end, and grows only by the taper."""
    for node in range(len(below) - 1, -1, -1):
        own, parent = leader[node], leader[below[node]]
        room[own] = min(room[own], of_segment[node])
        room[parent] = min(room[parent], of_segment[node], room[own] + _TAPER * length[node])
    for node in range(len(below)):
        room[node] = min(room[node], room[below[node]] + _TAPER * length[node])
