"""From a graph of lines to wood: radii, smoothed forks, sag and root flare."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, owners, starts, unit
from ...plant.skeleton import Skeleton
from ...plant.subtrees import path_sum, subtree_sum
from ...spatial.extents import mean_width
from .parameters import Form
from .size import Size, breast_height

FULL_SAG = 0.6  # radians that the outer tenth of the twigs have turned by, at a sag of 1
FOOT_NODES = 9  # below breast height, to draw the flare


def pipe_radii(position: Floats, parent: Ints, size: Size, form: Form) -> Floats:
    """Each node's radius, as a power of the length of wood beyond it.

    The pipe model's power is 1/2. Here it is whatever joins the twigs' radius to the trunk's, which
    for real proportions comes out close to that.
    """
    segment = np.linalg.norm(position - position[np.maximum(parent, 0)], axis=1) * (parent >= 0)
    tip_share = size.height / 60
    distal = (subtree_sum(parent, segment) - segment + tip_share) / tip_share
    tip = min(form.twig_radius, size.diameter / 4)
    high = position[:, 2] >= min(breast_height(size.height), position[:, 2].max())
    at_breast = max(distal[np.where(parent < 0, False, high)].max(initial=0), distal.max() / 2)
    return floats(tip * distal ** (np.log(size.diameter / 2 / tip) / np.log(max(at_breast, 2))))


def tapered(position: Floats, parent: Ints, thickest: float, tip: float) -> Floats:
    """Radii as a power of the length of wood beyond each node, between these two."""
    segment = np.linalg.norm(position - position[parent], axis=1) * (parent >= 0)
    beyond = np.log1p((subtree_sum(parent, segment) - segment) / 0.15)
    return floats(tip * (thickest / tip) ** (beyond / max(beyond.max(), 1e-9)))


def relaxed(position: Floats, parent: Ints, radius: Floats, rounds: int) -> Floats:
    """Each node drawn toward its neighbours in proportion to their thickness.

    This rounds corners, and at a fork it turns the parent a little toward its side branch, so that
    equal limbs part in a Y and a twig leaves its limb straight.
    """
    child = np.flatnonzero(parent >= 0)
    above, weight = parent[child], radius[child]
    borne = np.bincount(above, weight, len(parent))
    free = (parent >= 0) & (borne > 0)
    position = position.copy()
    for _ in range(rounds):
        for part in position.T:
            onward = np.bincount(above, weight * part[child], len(parent))[free] / borne[free]
            part[free] += 0.25 * (onward + part[parent[free]] - 2 * part[free])
    return position


def bent(skeleton: Skeleton, size: Size, form: Form, outreach: float = 0.0) -> Skeleton:
    """Limbs curved by their bending moment, and thin wood turned to the light. Lengths are kept.

    `outreach` turns thin wood away from the centre of the crown as well.
    """
    if not (form.sag or form.light_seeking or outreach):
        return skeleton
    parent, length = skeleton.parent, skeleton.segment_length
    start = skeleton.position[skeleton.below]
    ahead = skeleton.position - start

    # Twigs weigh more than their wood, for the leaves that they have borne each summer.
    weight = length * (skeleton.radius**2 + (4 * skeleton.radius.min()) ** 2)
    load = subtree_sum(
        parent, weight[:, None] * np.c_[skeleton.position[:, :2], np.ones(len(parent))]
    )
    lever = load[:, :2] - load[:, 2:] * start[:, :2]
    curvature = (
        np.c_[-lever[:, 1], lever[:, 0], np.zeros(len(parent))] / skeleton.radius[:, None] ** 4
    )
    limb = ~skeleton.is_stem[skeleton.branch]
    turn = path_sum(parent, curvature * (length * np.where(limb, 1, 0.2))[:, None])
    angle = np.linalg.norm(turn, axis=1, keepdims=True)
    angle = 2 * FULL_SAG * form.sag * np.tanh(0.55 * angle / max(np.quantile(angle, 0.9), 1e-300))
    ahead = unit(ahead * np.cos(angle) + np.cross(unit(turn), ahead) * np.sin(angle))

    thinness = 1 / (1 + subtree_sum(parent, length) / (0.1 * size.height)) ** 1.5
    centre = start.mean(axis=0) * [1, 1, 0.6]
    outward = unit((start - centre) / [size.width, size.width, size.height])
    ahead += outreach * thinness[:, None] * outward
    ahead[:, 2] += (
        form.light_seeking * (1.5 + 3 * abs(form.light_seeking)) * thinness * (length > 0)
    )
    moves = np.where(parent[:, None] < 0, skeleton.position, unit(ahead) * length[:, None])
    position = path_sum(parent, moves)
    # Wood that would sink into the ground rests just above it.
    clearance = np.minimum(skeleton.position[:, 2], 0.03 * size.height)
    sunk = position[:, 2] < clearance
    position[sunk, 2] = (clearance / (1 + (clearance - position[:, 2]) / size.height))[sunk]
    return replace(skeleton, position=position)


def fitted(
    skeleton: Skeleton, size: Size, form: Form, *, keep_proportions: bool = False
) -> Skeleton:
    """Stretched so that with its shoots it is as tall and as wide as asked."""
    width = mean_width(skeleton.position)
    # However small the crown, a shoot of real leaves adds some decimetres to it.
    wanted = size.width - max(form.shoot_reach * size.width, min(0.45, 0.3 * size.width))
    upward = wood_height(size, form) / skeleton.position[:, 2].max()
    keep_proportions |= min(width, wanted) < 0.02 * size.width
    across = upward if keep_proportions else wanted / width
    return replace(skeleton, position=skeleton.position * [across, across, upward])


def wood_height(size: Size, form: Form) -> float:
    """Shoots spread more than they climb, so they add less at the top than at the sides."""
    shoots = max(0.3 * form.shoot_reach * size.width, min(0.1, 0.05 * size.height))
    return max(size.height - shoots, size.height / 2)


def flared(skeleton: Skeleton, place: Floats, size: Size, form: Form) -> tuple[Skeleton, Floats]:
    """Stems widened at the ground, with nodes added to draw that; and `place` renumbered."""
    if not form.root_flare:
        return skeleton, place
    breast = breast_height(size.height)
    stem = skeleton.is_stem[skeleton.branch]
    path = path_sum(skeleton.parent, skeleton.segment_length)
    low = stem & (path[skeleton.below] < breast)
    pieces = ints(np.clip(np.round(skeleton.segment_length * low * FOOT_NODES / breast), 1, 50))

    start = starts(pieces)
    old = owners(start)
    last = start[1:] - 1
    source = floats(old - (last[old] - np.arange(len(old))) / pieces[old])
    parent = np.arange(len(old)) - 1
    parent[start[:-1]] = np.append(last, -1)[skeleton.parent]
    radius = skeleton.at(source, skeleton.radius)
    position = skeleton.at(source, skeleton.position)
    above = ints(np.ceil(place))
    moved = floats(last[above] - (above - place) * pieces[above])
    finer = Skeleton.of(position, parent, radius, start[skeleton.branch_start], skeleton.is_wood)
    return replace(finer, radius=radius * flare(finer, size, form)), moved


def flare(skeleton: Skeleton, size: Size, form: Form) -> Floats:
    """(nodes,) factors on the radius, which are 1 at breast height."""
    stem = skeleton.is_stem[skeleton.branch]
    rise = path_sum(skeleton.parent, skeleton.segment_length) / breast_height(size.height)
    swelling = stem * (0.8 * np.exp(-5 * rise) + 0.2 * np.exp(-1.2 * rise))
    return floats((1 + form.root_flare * swelling) / (1 + form.root_flare * 0.066 * stem))
