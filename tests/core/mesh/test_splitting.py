import numpy as np
import pytest

from plantsim.core.base.arrays import floats, owners
from plantsim.core.base.progress import finish
from plantsim.core.mesh.bark.meshing import mesh_bark
from plantsim.core.mesh.splitting import Polygons, Severing, parts_at, severings, split
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import WheatRecipe
from plantsim.core.plant.skeleton import Skeleton

from .test_bark import tree


def polygons_of(surface):
    return Polygons(floats(surface.vertices), surface.place, surface.face_start, surface.corners)


def open_edges(mesh):
    """Directed edges that no face runs back along."""
    following = np.arange(1, len(mesh.corners) + 1)
    following[mesh.face_start[1:] - 1] = mesh.face_start[:-1]
    one, other = mesh.corners.astype(np.int64), mesh.corners[following].astype(np.int64)
    return len(np.setdiff1d(one << 32 | other, other << 32 | one))


def fans(mesh):
    face = owners(mesh.face_start - 2 * np.arange(len(mesh.face_start)))
    second = np.arange(len(face)) + 2 * face + 1
    return mesh.vertices[mesh.corners[[mesh.face_start[face], second, second + 1]]], face


def volume(mesh):
    (a, b, c), _ = fans(mesh)
    return np.einsum("tx,tx", a, np.cross(b, c)) / 6


def area(mesh, chosen=slice(None)):
    (a, b, c), face = fans(mesh)
    return np.bincount(face, np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)[chosen].sum()


@pytest.mark.parametrize("ragged", [False, True])
def test_every_part_of_welded_bark_is_closed_and_no_wood_is_lost(ragged):
    skeleton = tree()
    mesh = polygons_of(mesh_bark(skeleton, 20_000))
    random = np.random.default_rng(1)
    at_forks = np.r_[skeleton.branch_start[1:40], skeleton.parent[skeleton.branch_start[1:40]]]
    nodes = np.r_[at_forks, random.integers(1, len(skeleton), 150), 1:12]
    cuts = [c._replace(ragged=ragged) for c in severings(nodes - random.random(len(nodes)))]
    whole = finish(split(skeleton, mesh, cuts))
    parts = [whole.only(part).polygons for part in range(len(cuts) + 1)]
    assert open_edges(mesh) == 0
    assert [open_edges(part) for part in parts] == [0] * len(parts)
    assert sum(len(part.vertices) for part in parts) == len(whole.part)
    assert sum(map(volume, parts)) == pytest.approx(volume(mesh), rel=2e-3)
    assert area(whole.polygons, ~whole.is_cap) == pytest.approx(area(mesh), rel=2e-3)


def test_a_pole_is_clipped_at_the_exact_height_and_its_attributes_follow():
    heights = np.linspace(0, 4, 5)
    pole = Skeleton.of(np.outer(heights, [0, 0, 1]), np.arange(-1, 4), np.full(5, 0.03), [0, 5])
    bark = mesh_bark(pole, 400)
    whole = finish(split(pole, polygons_of(bark), [Severing(2, 0.37), Severing(3, 0.05)]))
    log = whole.only(1)
    outside = log.polygons.vertices[log.pith == 0]
    assert (outside[:, 2].min(), outside[:, 2].max()) == pytest.approx((1.37, 2.05), abs=1e-6)
    assert area(log.polygons, log.is_cap) == pytest.approx(2 * np.pi * 0.03**2, rel=0.1)
    assert log.vertex_source.of(bark.vertices)[log.pith == 0] == pytest.approx(outside, abs=1e-6)
    on_bark = ~log.is_cap[owners(log.polygons.face_start)]
    by_corner = log.corner_source.of(bark.vertices[bark.corners])[on_bark]
    assert by_corner == pytest.approx(
        log.polygons.vertices[log.polygons.corners][on_bark], abs=1e-6
    )


def test_wheat_stems_are_capped_and_blades_are_only_clipped():
    built = finish(build(WheatRecipe(resolve=False).updated(rows=1, columns=1)))
    skeleton, mesh = built.plant.skeleton, polygons_of(built.mesh)
    top, foot = skeleton.position[:, 2], skeleton.position[skeleton.below, 2]
    nodes = np.flatnonzero((foot < 0.45) & (top > 0.45))
    cuts = severings(nodes - (top[nodes] - 0.45) / (top - foot)[nodes])
    whole = finish(split(skeleton, mesh, cuts))
    kind = built.mesh["organ_kind"][whole.face_source]
    assert whole.is_cap.any() and not whole.is_cap[kind == 1].any()
    assert area(whole.polygons, ~whole.is_cap) == pytest.approx(area(mesh), rel=1e-6)
    stems = [
        k + 1
        for k, cut in enumerate(cuts)
        if skeleton.parent[skeleton.branch_start[skeleton.branch[cut.node]]] < 0
    ]
    assert stems and all(whole.only(part).is_cap.any() for part in stems)
    old = whole.vertex_source.share == 0
    assert (parts_at(skeleton, cuts, mesh.place)[whole.vertex_source.first] == whole.part)[
        old
    ].all()
