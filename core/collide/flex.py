"""Bending and twisting blades along their midribs.

The midrib's segments are turned and never stretched, and each vertex keeps its offset from its
place on the midrib. So a blade keeps its length and area, and its collar stays where it was.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Flags, Floats, Ints, flags, floats, gather, ints, owners, rotations, unit
from ..plant.plant import Plant

_SIDEWAYS = (0.0, 1.0, 0.0)


class Flexed(NamedTuple):
    """Blades in their own frames."""

    vertices: Floats
    vertex: Ints  # which of the plant's shape vertices each is
    vertex_start: Ints  # (blades + 1,)
    nodes: Floats  # m, whatever the organ's scale
    node: Ints  # which of the skeleton's nodes each is


def flexible(plant: Plant) -> Flags:
    """(organs,) which have a midrib to bend along, and a shape that no other organ shares."""
    organs, shapes = plant.organs, plant.shapes
    own = (np.bincount(organs.shape, minlength=len(shapes)) == 1) & ~shapes.instanced
    nodes = np.diff(plant.skeleton.branch_start)[organs.branch]
    return flags((organs.branch >= 0) & (nodes > 1) & own[organs.shape])


def midribs(plant: Plant, rows: Ints) -> tuple[Floats, Ints, Ints]:
    """The midrib nodes of organs in their own frames, which nodes they are, and their offsets."""
    organs = plant.organs
    node, start = gather(plant.skeleton.branch_start, organs.branch[rows])
    row = rows[owners(start)]
    offsets = plant.skeleton.position[node] - organs.origin[row]
    return floats(np.einsum("nij,ni->nj", organs.rotation[row], offsets)), node, start


def flexed(plant: Plant, rows: Ints, angles: Floats) -> Flexed:
    """Blades with `angles` (blades, 2) radians of bend and of twist added from base to tip."""
    organs, shapes = plant.organs, plant.shapes
    straight, node, node_start = midribs(plant, rows)
    first, segments = node_start[:-1], np.diff(node_start) - 1
    blade = owners(node_start)
    edges = np.diff(straight, axis=0, prepend=straight[:1])
    edges[first] = 0
    middle = (np.arange(len(node)) - first[blade] - 0.5) / segments[blade]
    travelled = _rotate(edges, _SIDEWAYS, angles[blade, 0] * middle).cumsum(axis=0)
    bent = travelled + (straight - travelled)[first[blade]]
    tangent = unit(edges + np.roll(edges, -1, axis=0))

    vertex, vertex_start = gather(shapes.vertex_start, organs.shape[rows])
    blade = owners(vertex_start)
    steps = (organs.place[rows] - node[first])[blade] + shapes.along[vertex]
    steps = np.clip(steps, 0, segments[blade])
    whole = np.minimum(ints(steps), segments[blade] - 1)
    below, weight = first[blade] + whole, (steps - whole)[:, None]

    def at(values: Floats) -> Floats:
        return floats(values[below] + weight * (values[below + 1] - values[below]))

    size = organs.scale[rows][blade, None]
    bend, twist = angles[blade].T * steps / segments[blade]
    offsets = _rotate(size * shapes.vertices[vertex] - at(straight), unit(at(tangent)), twist)
    vertices = (at(bent) + _rotate(offsets, _SIDEWAYS, bend)) / size
    return Flexed(floats(vertices), vertex, vertex_start, floats(bent), node)


def _rotate(vectors: Floats, axis: ArrayLike, angle: Floats) -> Floats:
    return floats(np.einsum("nij,nj->ni", rotations(axis, angle), vectors))
