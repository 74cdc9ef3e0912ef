"""Building and finding all pairs on the paper's plot, beside mathutils.bvhtree and python-fcl.

The peers get every advantage: their input is ready in the form they take, they are handed the pairs
of organs whose bounds overlap, and sorting out the exempt crossings is not timed. python-fcl also
shares one hierarchy between organs of one shape, and stops at a pair's first contact.
"""

from __future__ import annotations

import importlib.util
from functools import partial
from typing import Any

import collisions_oracle as oracle
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.indices import grouped
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.collide.detect import colliding
from bl_ext.user_default.plantsim.core.collide.scene import Scene
from bl_ext.user_default.plantsim.core.grow.wheat.grower import grow_wheat
from bl_ext.user_default.plantsim.core.grow.wheat.parameters import WheatParameters
from bl_ext.user_default.plantsim.core.mesh.assemble import placed
from bl_ext.user_default.plantsim.core.mesh.surface import Surface
from bl_ext.user_default.plantsim.core.plant.plant import Plant
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import storage
from mathutils.bvhtree import BVHTree
from measure import seconds, show, skip

BARE = Surface.none()

Contacts = list[list[tuple[int, int]]]  # for each candidate pair, the triangles that cross


def plot(side: int) -> Plant:
    return finish(grow_wheat(WheatParameters(rows=side, columns=side, tillers=3, spacing=0.18), 1))


def with_lcd(plant: Plant) -> Any:
    return colliding(Scene.of_plant(plant, BARE))


def with_bvhtree(organs: list[Any], candidates: list[tuple[int, int]]) -> Contacts:
    trees: Any = [BVHTree.FromPolygons(v, t, all_triangles=True) for v, t in organs]
    return [trees[a].overlap(trees[b]) for a, b in candidates]


def with_fcl(
    shapes: list[Any], poses: list[Any], candidates: list[tuple[int, int]], most: int
) -> list[Any]:
    import fcl

    models = []
    for vertices, triangles in shapes:
        models.append(fcl.BVHModel())
        models[-1].beginModel(len(vertices), len(triangles))
        models[-1].addSubModel(vertices, triangles)
        models[-1].endModel()
    bodies = [fcl.CollisionObject(models[shape], fcl.Transform(*pose)) for shape, *pose in poses]
    request = fcl.CollisionRequest(num_max_contacts=most)
    results = [fcl.CollisionResult() for _ in candidates]
    for (a, b), result in zip(candidates, results, strict=True):
        fcl.collide(bodies[a], bodies[b], request, result)
    return results


def compare(plant: Plant) -> None:
    shapes, organs = plant.shapes, plant.organs
    corners, organ = oracle.world_triangles(plant, BARE)
    own_triangles, overlapping = oracle.candidates(plant, corners, organ)
    candidates = sorted(overlapping)
    ours = {(min(pair), max(pair)) for pair in with_lcd(plant).tolist()}
    lcd = seconds(partial(with_lcd, plant), 51)
    show("triangles", len(corners))
    show("colliding pairs", len(ours))
    show(
        "pairs that differ from brute force", len(ours ^ oracle.brute_force(plant, BARE)), at_most=0
    )
    show("LCD", 1e3 * lcd, "ms")

    def report(peer: str, time: float, contacts: Contacts, target: float) -> None:
        pairs = [
            (own_triangles[a][i], own_triangles[b][j])
            for (a, b), crossing in zip(candidates, contacts, strict=True)
            for i, j in crossing
        ]
        theirs = oracle.judged(plant, corners, organ, np.array(pairs), reported=True)
        show(peer, 1e3 * time, "ms")
        show(f"LCD against {peer}", time / lcd, "times", at_least=target)
        show(f"pairs that differ from {peer}", len(ours ^ theirs), at_most=0)

    triangles = np.split(shapes.triangles, shapes.triangle_start[1:-1])
    points, _, start = placed(plant, np.arange(len(organs), dtype=np.int32))
    ready = [
        (vertices.tolist(), triangles[shape].tolist())
        for vertices, shape in zip(np.split(points, start[1:-1]), organs.shape, strict=True)
    ]
    job = partial(with_bvhtree, ready, candidates)
    report("mathutils.bvhtree", seconds(job, 11), job(), 20)

    if importlib.util.find_spec("fcl") is None:
        skip("LCD against python-fcl", "give its folder with --fcl")
        return
    # python-fcl cannot scale, so organs share a shape only at one scale.
    local = np.split(shapes.vertices, shapes.vertex_start[1:-1])
    kinds, kind = np.unique(np.c_[organs.shape, organs.scale], axis=0, return_inverse=True)
    models = [(local[int(shape)] * scale, triangles[int(shape)]) for shape, scale in kinds]
    poses = list(zip(kind.ravel(), organs.rotation, organs.origin, strict=True))
    peer = partial(with_fcl, models, poses, candidates)
    contacts = [[(each.b1, each.b2) for each in result.contacts] for result in peer(10_000)]
    report("python-fcl", seconds(partial(peer, 1), 3), contacts, 50)


def in_the_scene() -> None:
    """What the user waits for. Both start from the object, but the peer is given its pairs."""
    target: Any = api.add_wheat(rows=6, columns=6, tillers=3, spacing=0.18, seed=1, resolve=False)
    first = api.report(target)["collisions"]["detect_s"]
    show("detect_s on a first call", 1e3 * first, "ms")
    plant = storage.read(target.data).plant
    candidates = sorted(oracle.candidates(plant, *oracle.world_triangles(plant, BARE))[1])

    def peer() -> Contacts:
        points, corners = meshes.positions(target.data), meshes.triangles(target.data)[0]
        _, order, start = grouped(meshes.read(target.data, "organ_id"))
        organs = np.split(corners[order], start[1:-1])
        ready = [(points[t.min() : t.max() + 1].tolist(), (t - t.min()).tolist()) for t in organs]
        return with_bvhtree(ready, candidates)

    ours, theirs = seconds(partial(api.check_collisions, target), 11), seconds(peer, 5)
    show("Check Collisions", 1e3 * ours, "ms")
    show("mathutils.bvhtree from the object", 1e3 * theirs, "ms")
    show("Check Collisions against that", theirs / ours, "times", at_least=2)


def main() -> None:
    in_the_scene()
    small = plot(6)
    compare(small)
    large = plot(60)
    many, few = seconds(partial(with_lcd, large)), seconds(partial(with_lcd, small), 51)
    show("LCD on 100 times the plants", 1e3 * many, "ms")
    show("which costs", many / few, "times", at_most=130)


main()
