"""A climber: its tips creep over the support a step at a time, fork, and stop where it is taken."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, unit
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps
from ...base.randomness import normal, uniform
from ...foliage.dressing import bare, variants_at
from ...foliage.mats import Mat
from ...foliage.sites import Sites
from ...plant.nodes import skeleton_of
from ...plant.plant import Plant
from ...plant.subtrees import subtree_sum
from ...spatial.closest import Faces
from ..tree.form import tapered
from .parameters import ClimberParameters

GAP = 0.004  # m between the support and the bark
RUNNERS = 7  # from the root
MAT = (0.07, 0.07)  # m: a spray's thickness, and how much farther out it may stand
TWIG = 0.0016  # m of radius
MOST_NODES = 80_000


class Tips(NamedTuple):
    node: Ints
    position: Floats  # (tips, 3) m, just off the support
    heading: Floats
    left: Floats  # m that each may still grow
    free: Floats  # steps for which it may pass over other stems


class Creepers(NamedTuple):
    position: Floats  # (nodes, 3) m
    outward: Floats  # (nodes, 3) from the support
    parent: Ints


def grow_climber(climber: ClimberParameters, seed: int) -> Steps[Plant]:
    if not climber.support:
        raise PlantSimError("a climber needs a mesh as its support")
    faces = Faces.of(climber.support.name, climber.support.vertices[climber.support.triangles])
    step = float(np.clip(climber.reach / 60, 0.03, 0.16))
    position, outward, parent = yield from _crept(faces, climber, step, seed)
    radius = tapered(position, parent, 0.004 + 0.005 * climber.reach, TWIG)
    position = position + outward * radius[:, None]
    plant = replace(bare(skeleton_of(position, parent, radius), climber), is_supported=True)
    if not climber.foliage.leaves:
        return plant

    yield Progress("Growing leaves", 0.8)
    # The ends of runners have few and small leaves.
    grown = np.clip(subtree_sum(parent, np.full(len(parent), step)) / 0.5, 0.25, 1)
    covered = len(np.unique(_cells(position, 2 * step))) * (2 * step) ** 2 * 0.7
    area = covered * max(climber.foliage.leaf_area_index, 0.1)
    mat = Mat.of(climber.foliage, area, climber.meshing.detail // 8, MAT[0])
    weight = np.cumsum(grown * (parent >= 0))
    index = np.arange(mat.needed)
    node = np.searchsorted(weight, (index + 0.5) / mat.needed * weight[-1])
    node = node[np.argsort(parent[node], kind="stable")]
    draws, facing = normal(seed, "spray", index[:, None], np.arange(6)), outward[node]
    heading = draws[:, :3] * 0.7 + [0, 0, -1]  # Leaves hang with their tips down.
    heading = unit(heading - facing * (heading * facing).sum(axis=1, keepdims=True))
    stand = uniform(seed, "stand", index) * grown[node]
    heading = unit(heading + facing * (0.1 + 0.35 * stand[:, None]))
    scale = (0.55 + 0.5 * grown[node]) * np.exp(0.12 * draws[:, 3])
    sites = Sites(0 * scale, heading, unit(facing + 0.15 * draws[:, 3:]), scale, 0 * scale)
    origin = position[node] + facing * (MAT[0] / 2 * scale + MAT[1] * stand)[:, None]
    variant = variants_at(origin / 2.5 * [1, 1, 0.3], seed)
    origin -= 0.5 * (mat.edges(variant, origin, sites).mean(axis=1) - origin)
    for _ in range(3):  # In a corner, a spray is pushed out of the other wall.
        edges = mat.edges(variant, origin, sites)
        near = faces.closest(edges.reshape(-1, 3))
        side = (np.repeat(position[node], edges.shape[1], axis=0) - near.point) * near.normal
        out = near.normal * np.where(side.sum(axis=1, keepdims=True) < 0, -1, 1)
        above = ((edges.reshape(-1, 3) - near.point) * out).sum(axis=1).reshape(edges.shape[:2])
        worst = above.argmin(axis=1) + edges.shape[1] * index
        origin += out[worst] * np.clip(0.4 * MAT[0] * scale - above.ravel()[worst], 0, 0.1)[:, None]
    return mat.on(plant, climber.foliage, variant, origin, sites, seed)


def _cells(points: Floats, size: float) -> list[int]:
    x, y, z = np.floor(points / size + 0.37).astype(np.int64).T
    cells: list[int] = ((x << 42) + (y << 21) + z).tolist()
    return cells


def _off(faces: Faces, points: Floats, outward: Floats) -> tuple[Floats, Floats]:
    """The points just off the support, on the side that `outward` tells; and the way out there."""
    near = faces.closest(points)
    offset = points - near.point
    out = np.where(np.linalg.norm(offset, axis=1, keepdims=True) > 1e-6, unit(offset), near.normal)
    has_crossed = (out * outward).sum(axis=1, keepdims=True) < -0.5
    out = np.where(has_crossed, -out, out)
    return near.point + GAP * out, out


def _crept(faces: Faces, climber: ClimberParameters, step: float, seed: int) -> Steps[Creepers]:
    foot, out = _off(faces, np.zeros((1, 3)), np.zeros((1, 3)))
    # One that is planted away from its support has a runner to it.
    gap = float(np.linalg.norm(foot))
    if gap > climber.reach:
        raise PlantSimError(f"the climber stands {gap:.3g} m from its support, beyond its reach")
    lead = max(int(gap / step), 0) + 1
    parts = [
        Creepers(
            foot * np.linspace(0 if lead > 1 else 1, 1, lead)[:, None],
            out.repeat(lead, 0),
            ints(np.arange(lead) - 1),
        )
    ]
    up, index = floats([0, 0, climber.climbing]), np.arange(RUNNERS)
    turn = 2.4 * index[:, None]
    across = unit(np.cross([0.01, 0.02, 1], out))
    heading = np.cos(turn) * across + np.sin(turn) * np.cross(out, across) + 1.5 * up
    left = climber.reach * (1 - 0.35 * uniform(seed, "runner", index) * (index > 0))
    tips = Tips(ints([lead - 1] * RUNNERS), foot.repeat(RUNNERS, 0), heading, left, 0 * left + 12)
    outward, count, taken = out.repeat(RUNNERS, 0), lead, Counter[int]()
    floor = min(foot[0, 2], 0) - 1e-3 if climber.climbing >= 0 else -np.inf
    while len(tips.node) and count < MOST_NODES:
        yield Progress("Climbing", 0.8 * (1 - tips.left.max() / climber.reach))
        draws = normal(seed, "creep", count + np.arange(len(outward))[:, None], np.arange(3))
        heading = unit(tips.heading) + 0.22 * draws + 0.07 * up
        heading[:, 2] = np.maximum(heading[:, 2], (floor - tips.position[:, 2]) / step)
        heading = unit(heading - outward * (heading * outward).sum(axis=1, keepdims=True))
        # Each feels its way a little off the surface, and so finds a wall before it is through it.
        there, out = _off(faces, tips.position + step * (0.5 * heading + 0.6 * outward), outward)
        over = (heading * out).sum(axis=1) / np.maximum(1 + (outward * out).sum(axis=1), 0.1)
        heading = unit(heading - over[:, None] * (outward + out))
        there, out = _off(faces, there + step * (0.5 * heading + 0.3 * out), out)
        moved, cells = there - tips.position, _cells(there, step)
        is_new = np.not_equal(cells, _cells(tips.position, step))
        crowd = ints([taken[cell] for cell in cells]) * is_new
        lives = (np.linalg.norm(moved, axis=1) > 0.05 * step) & (there[:, 2] >= floor - step)
        # A strong shoot grows over weaker ones.
        lives &= crowd < 1 + np.maximum(tips.free, 0) + tips.left // (12 * step)
        taken.update(cell for cell, does in zip(cells, lives & is_new, strict=True) if does)
        parts.append(Creepers(there[lives], out[lives], tips.node[lives]))
        node = ints(count + np.arange(lives.sum()))
        tips = Tips(
            node, there[lives], unit(moved)[lives], tips.left[lives] - step, tips.free[lives] - 1
        )
        outward, count = out[lives], count + len(node)

        luck = uniform(seed, "fork", node[:, None], np.arange(3))
        forks = luck[:, 0] < 0.03 + 0.5 * climber.cover**1.5
        aside = np.cross(outward, tips.heading) * np.where(luck[:, 1:2] < 0.5, -1, 1)
        share = 0.12 + (0.45 + 0.4 * climber.cover) * luck[:, 2] ** (1.8 - 1.2 * climber.cover)
        sides = Tips(
            node, tips.position, tips.heading + 1.1 * aside, tips.left * share, 0 * share + 3
        )
        pairs: Any = zip(tips, sides, strict=True)
        both = Tips._make(np.concatenate([old, new[forks]]) for old, new in pairs)
        going = both.left > step
        tips, outward = (
            Tips._make(each[going] for each in both),
            np.vstack([outward, outward[forks]])[going],
        )
    grown = Creepers._make(map(np.concatenate, zip(*parts, strict=True)))
    if len(grown.parent) < lead + 2:
        raise PlantSimError("the climber finds no hold: its support is too small, or lies below it")
    return grown
