"""A hedge: sprays tile its surface, and stems colonize the space up to them."""

from __future__ import annotations

import math

import numpy as np

from ...base.arrays import Floats, Ints, floats, ints, owners, starts, unit
from ...base.indices import spread_out
from ...base.progress import Progress, Steps
from ...base.randomness import key, normal, uniform
from ...foliage.dressing import bare, variants_at
from ...foliage.mats import Mat
from ...foliage.shoot import UP
from ...foliage.sites import Sites
from ...plant.nodes import skeleton_of
from ...plant.plant import Plant
from ...plant.skeleton import Skeleton
from ...spatial.closest import Faces
from ...spatial.surface_points import on_surface
from ...spatial.voxels import Voxels
from ..colonization.growth import NodeGraph, Rules, colonize
from ..tree.form import relaxed, tapered
from .body import Body, body_of
from .parameters import HedgeParameters

THICKNESS, DEPTH = 0.04, 0.04  # m: of a clipped spray, and between the deepest and the outermost
SHAGGY = 0.22  # m, the usual height of a bulge at a shagginess of 1
LEAST_INDEX = 0.1
TWIG = 0.0018  # m of radius
_ROUNDS = 5


def grow_hedge(hedge: HedgeParameters, seed: int) -> Steps[Plant]:
    body, foliage, detail = body_of(hedge), hedge.foliage, hedge.meshing.detail
    yield Progress("Growing leaves", 0)
    area = body.area * max(foliage.leaf_area_index, LEAST_INDEX)
    mat = Mat.of(foliage, area, detail // 5, THICKNESS + 0.2 * hedge.shagginess)
    yield Progress("Clipping", 0.2)
    variant, origin, sites = _shell(body, mat, hedge.shagginess, seed)
    yield Progress("Growing branches", 0.6)
    # The wood is the same for any leaves.
    count = int(min(170 * body.area + 50, max(detail / 22, 2 * len(body.feet))))
    plant = bare(_wood(body, _scattered(body, count, seed), seed), hedge)
    yield Progress("Spreading shoots", 0.9)
    return mat.on(plant, foliage, variant, origin, sites, seed) if foliage.leaves else plant


def _scattered(body: Body, count: int, seed: int) -> Floats:
    corners = ints(np.arange(3 * len(body.faces)).reshape(-1, 3))
    return on_surface(body.faces.reshape(-1, 3), corners, count, seed)


def _shell(body: Body, mat: Mat, shagginess: float, seed: int) -> tuple[Ints, Floats, Sites]:
    """Each spray's variant, joint and pose."""
    faces, centre = Faces.of("hedge", body.faces), _scattered(body, mat.needed, seed)
    index, outward = np.arange(mat.needed), faces.closest(centre).normal
    draws = normal(seed, "spray", index[:, None], np.arange(3))
    heading = draws + 0.7 * UP
    heading = unit(heading - outward * (heading * outward).sum(axis=1, keepdims=True))
    variant, ones = variants_at(centre / 2.5 * [1, 1, 0.3], seed), np.ones(mat.needed)
    sites = Sites(0 * ones, heading, outward, 0.9 + 0.2 * uniform(seed, "size", index), 0 * ones)
    depth = DEPTH * (uniform(seed, "depth", index) - 0.5)
    origin = centre - mat.edges(variant, 0 * centre, sites).mean(axis=1) - depth[:, None] * outward

    # A spray that overhangs an edge slides back from it, and one that still does is made smaller.
    rows, floor = ints(index), body.feet[:, 2].min()
    for done in range(2 * _ROUNDS):
        edges = mat.edges(variant[rows], origin[rows], sites.chosen(rows))
        near = faces.closest(edges.reshape(-1, 3))
        above = near.height_of(edges.reshape(-1, 3)).reshape(edges.shape[:2])
        worst = np.abs(above).argmax(axis=1) + edges.shape[1] * np.arange(len(rows))
        excess = np.abs(above).ravel()[worst] - DEPTH / 2
        back = unit(near.point[worst] - edges.reshape(-1, 3)[worst]) * (excess + 0.003)[:, None]
        rows, back = rows[excess > 0], back[excess > 0]
        if done == 2 * _ROUNDS - 1 or not len(rows):
            break
        origin[rows] += back
        if done >= _ROUNDS - 2:
            middle = mat.edges(variant[rows], origin[rows], sites.chosen(rows)).mean(axis=1)
            origin[rows] += 0.15 * (middle - origin[rows])
            sites.scale[rows] *= 0.85
    kept = ints(np.setdiff1d(index, rows))

    if shagginess:
        bulge = sum(
            np.sin(centre @ normal(seed, "bulge", k, np.arange(3)) * (1.2 + 0.5 * k) + k)
            for k in range(8)
        )
        stray = uniform(seed, "stray", index)
        lift = shagginess * (
            SHAGGY * (bulge / 4 - 0.7 * uniform(seed, "deep", index)) + 0.25 * stray**14
        )
        origin += outward * lift[:, None] * min(body.thickness / 0.8, 1.5)
        origin[:, 2] = np.maximum(origin[:, 2], floor)
        heading = unit(
            heading + shagginess * (0.4 + 2.5 * stray**3)[:, None] * (outward + 0.5 * UP)
        )
        facing = unit(outward + shagginess * (0.4 * draws[:, ::-1] + 0.9 * UP))
        sites = sites._replace(heading=heading, facing=facing)
    return variant[kept], origin[kept], sites.chosen(kept)


def _wood(body: Body, surface: Floats, seed: int) -> Skeleton:
    spacing = math.sqrt(body.area / len(surface))
    step = min(max(0.6 * spacing, 0.06), body.thickness / 3)
    faces = Faces.of("hedge", body.faces)
    tips = surface - DEPTH * faces.closest(surface).normal
    wood, reach = _stems(body, 1.5 * step, seed), max(1.5 * body.thickness, 5 * spacing)
    stem_nodes = len(wood.parent)
    stages = (
        (body.core, reach),
        (tips[spread_out(len(tips), len(tips) // 6)], 2 * reach),
        (tips, reach),
    )
    for stage, (points, influence) in enumerate(stages):
        rules = Rules(
            step, influence, 1.05 * step, 0.9, 0.35, wander=0.35, wavelength=2 * step, arch=0.15
        )
        most = len(wood.parent) + 1000 + 12 * len(points)
        wood = colonize(
            wood, floats(points), rules, Voxels.none(), key(seed, f"hedge {stage}"), most
        )
    stem = 0.004 + 0.015 * math.sqrt(body.area / len(body.feet))
    radius = tapered(wood.position, wood.parent, stem, TWIG)
    position = relaxed(wood.position, wood.parent, radius, 1)
    # A twig that has overshot is pressed back. One that is far out is a standard's stem.
    near = faces.closest(position)
    above = near.height_of(position)
    is_out = (above > -0.02) & (above < 1.5 * step) & (np.arange(len(above)) >= stem_nodes)
    position[is_out] = (near.point - near.normal * (0.02 - 0.01 * above[:, None] / step))[is_out]
    return skeleton_of(position, wood.parent, radius)


def _stems(body: Body, step: float, seed: int) -> NodeGraph:
    rise = body.tops - body.feet
    nodes = ints(np.maximum(np.linalg.norm(rise, axis=1) / step, 1)) + 1
    start = starts(nodes)
    stem, index = owners(start), np.arange(start[-1])
    rank = index - start[stem]
    share = (rank / (nodes - 1)[stem])[:, None]
    wander = normal(seed, "stem", stem[:, None], rank[:, None] // 3, np.arange(3)) * [1, 1, 0]
    position = body.feet[stem] + share * rise[stem] + 0.12 * step * wander
    is_tip = index == start[stem + 1] - 1
    return NodeGraph(
        floats(position),
        unit(rise)[stem],
        floats(share[:, 0] * np.linalg.norm(rise, axis=1)[stem]),
        ints(np.where(rank == 0, -1, index - 1)),
        ints(np.where(is_tip, -1, index + 1)),
        ints(start[stem]),
        ints(np.where(is_tip, 3, 2 * (rank > 0))),
    )
