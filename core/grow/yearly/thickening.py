"""A year's ring on all living wood, and the bend that its new weight sets in it."""

from __future__ import annotations

import math

import numpy as np

from ...base.arrays import Floats
from ...base.kernels import kernel
from ...base.vectors import add, add_scaled, cross, dot, length, load, scale, store, sub
from ...plant.subtrees import path_sum, subtree_sum
from ..tree.size import Size, breast_height
from .nodes import NEVER, Nodes

# Under Pressler's law a ring's area goes with the foliage above it. That suits twigs. Limbs also
# lay down wood for their own weight, so above a share of the foliage theirs go as a lower power.
LIMB_SHARE, LIMB_EXPONENT, TWIG_EXPONENT = 0.02, 0.72, 1.1
SAPWOOD = 3.2e-4  # m² of section for each m² of leaf
WEIGHT = 9000.0  # N/m³ of green wood
LEAF_WEIGHT = 2.5  # N/m²
SAG_COMPLIANCE = 1 / 5e9  # 1/Pa at a sag of 1. Creep makes wood softer than in a test.
MOST_BEND = 0.06  # radians in a year, for each metre


def thicken(nodes: Nodes, leaf_area: Floats, size: Size, most: float) -> None:
    """Bring the trunk to its size's diameter, and the rest of the wood with it.

    Rings are never taken away, so wood stays as thick as the branches that it has shed made it.
    The trunk's squared radius gains at `most` so much.
    """
    fed = subtree_sum(nodes.parent, np.c_[leaf_area * (0.3 + nodes.vigour), leaf_area])
    share = fed[:, 0] / max(fed[0, 0], 1e-12)
    if nodes.is_stool:  # Stems share their roots, which keeps them nearly equal.
        stem = path_sum(nodes.parent, share * (nodes.parent == 0))
        share = np.minimum(share / np.maximum(stem, 1e-9) ** 0.8, 1)
    limb = np.interp(size.maturity, (1, 3), (LIMB_EXPONENT, 1))  # Old limbs hardly grow longer.
    ring = share**TWIG_EXPONENT * (share + LIMB_SHARE) ** (limb - TWIG_EXPONENT)
    z, breast, radius = nodes.position[:, 2], breast_height(size.height), size.diameter / 2
    above = int(np.argmax(ring * (z >= min(breast, z.max()))))
    pair = [nodes.below[above], above]
    now, own = (np.interp(breast, z[pair], each[pair]) for each in (nodes.radius, ring))
    grown = nodes.radius**2 + min(max(radius**2 - now**2, 0), most) / max(own, 0.3) * ring
    # A young branch has had few rings, and must still supply all its leaves.
    supply = min(SAPWOOD / math.pi, 0.9 * radius**2 / max(fed[0, 1], 1e-12))
    needed = supply * (fed[:, 1] - 0.7 * leaf_area.max())
    nodes.ring[:] = np.sqrt(np.maximum(grown, needed)) - nodes.radius
    nodes.radius[:] += nodes.ring


def bend(nodes: Nodes, leaf_area: Floats, sag: float) -> None:
    _bend(nodes, leaf_area, sag * SAG_COMPLIANCE, np.zeros((4, len(leaf_area), 3)))


@kernel
def _bend(nodes: Nodes, leaf_area: Floats, compliance: float, work: Floats) -> None:
    """Only the gain in moment bends a segment: the rings since laid down hold the rest in place."""
    load_at, turn, before, onward = work[0], work[1], work[2], work[3]
    position = nodes.position
    for node in range(len(position) - 1, 0, -1):
        parent, here = nodes.parent[node], load(position, node)
        volume = math.pi * nodes.radius[node] ** 2 * length(sub(here, load(position, parent)))
        weight = WEIGHT * volume + LEAF_WEIGHT * leaf_area[node]
        store(load_at, node, add_scaled(load(load_at, node), (here[0], here[1], 1.0), weight))
        store(load_at, parent, add(load(load_at, parent), load(load_at, node)))
        if nodes.died[node] == NEVER and nodes.radius[node] > onward[parent, 0]:
            onward[parent, 0], onward[parent, 1] = nodes.radius[node], node
        store(before, node, here)
    for node in range(1, len(position)):
        parent = nodes.parent[node]
        start, total = load(before, parent), load_at[node, 2]
        segment = sub(load(before, node), start)
        axis = (start[1] * total - load_at[node, 1], load_at[node, 0] - start[0] * total, 0.0)
        moment, span = length(axis), length(segment)
        gain, nodes.moment[node] = moment - nodes.moment[node], max(moment, nodes.moment[node])
        curvature = min(
            max(gain, 0.0) * compliance / (math.pi / 4 * nodes.radius[node] ** 4), MOST_BEND
        )
        # A trunk rights itself with reaction wood.
        angle = curvature * span * (nodes.order[node] > 0)
        own = add_scaled(load(turn, parent), axis, angle / max(moment, 1e-12))
        store(turn, node, own)
        turned = add(segment, cross(own, segment))
        there = add_scaled(load(position, parent), turned, span / length(turned))
        lowest = min(before[node, 2], 0.3 + nodes.radius[node])  # Limbs come to rest on the ground.
        store(position, node, (there[0], there[1], max(there[2], lowest)))
    # Rings are wider inside a kink, which so disappears in thick wood.
    for node in range(1, len(position)):
        if onward[node, 0] > 0 and position[node, 2] > 0:
            here, start = load(position, node), load(position, nodes.parent[node])
            chord = sub(load(position, int(onward[node, 1])), start)
            share = min(max(dot(sub(here, start), chord) / (dot(chord, chord) + 1e-18), 0.2), 0.8)
            inward = sub(add_scaled(start, chord, share), here)
            rate = min(
                14 * nodes.ring[node] * nodes.radius[node] / (dot(chord, chord) + 1e-18), 0.5
            )
            store(position, node, add(here, scale(inward, rate)))
