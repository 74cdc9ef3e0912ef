"""How fast light is measured, and rays beside mathutils.bvhtree and, if it is installed, Embree."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import light_embree
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.arrays import Floats, transformed
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.base.randomness import key
from bl_ext.user_default.plantsim.core.light import photons, sky
from bl_ext.user_default.plantsim.core.light.parameters import LightParameters
from bl_ext.user_default.plantsim.plantsim_addon.scene import light
from mathutils.bvhtree import BVHTree
from measure import seconds, show, skip

SQUARE_METRE: dict[str, Any] = {"rows": 7, "columns": 31, "spacing": 1 / 31, "row_spacing": 1 / 7}


def timed(what: str, job: Callable[[], object], at_most: float | None = None) -> None:
    show(what, seconds(job, 3), "s", at_most=at_most)
    show(f"{what}, processor time", processor_time(job), "s")


def processor_time(job: Callable[[], object]) -> float:
    """Seconds on all cores together."""
    start = time.process_time()
    job()
    return time.process_time() - start


def by_bvhtree(tree: BVHTree, rays: list[tuple[list[float], list[float]]]) -> list[float | None]:
    cast = tree.ray_cast
    return [cast(origin, direction)[3] for origin, direction in rays]


def agreement(ours: Floats, theirs: Floats) -> float:
    """% of rays for which both miss, or end within 0.1 mm of each other."""
    return 100 * float(np.isclose(ours, theirs, rtol=0, atol=1e-4, equal_nan=True).mean())


def main() -> None:
    api.clear_scene()
    plot = api.add_wheat(seed=1, **SQUARE_METRE)
    timed("1 m² of wheat: sun, sky, scattering and gaps", lambda: api.canopy_light(plot), 2)

    # The others cannot repeat a plot, so all get the same rays at one that stands alone.
    parameters = LightParameters().updated(endless=False)
    canopy, (mesh,), to_canopy, _ = finish(light.reading([plot], parameters))
    vertices = transformed(to_canopy, mesh.vertices)
    tree: Any = BVHTree.FromPolygons(vertices.tolist(), mesh.triangles.tolist(), all_triangles=True)
    embree = light_embree.tracer(vertices, mesh.triangles)
    for name, beams in (("sun", sky.sun(45, 270)), ("sky", sky.sky(parameters.sky))):
        batches = [
            each for _, each in photons.launched(canopy, beams, parameters.rays, key(0, name))
        ]
        origins, directions, _ = map(np.concatenate, zip(*batches, strict=True))
        hits, millions = canopy.first_hits(origins, directions), len(origins) / 1e6
        distance = np.where(hits.organ >= 0, np.linalg.norm(hits.point - origins, axis=1), np.nan)
        trace = partial(canopy.first_hits, origins, directions)
        ours, our_work = seconds(trace), processor_time(trace)
        show(f"{name}: rays", millions / ours, "million/s")

        rays = list(zip(origins.tolist(), directions.tolist(), strict=True))
        theirs = seconds(partial(by_bvhtree, tree, rays), 1)
        show(f"{name}: times as fast as bvhtree", theirs / ours, at_least=20)
        work = processor_time(partial(by_bvhtree, tree, rays))
        show(f"{name}: the same by processor time", work / our_work)
        same = agreement(distance, np.array(by_bvhtree(tree, rays), np.float64))
        show(f"{name}: rays that end where bvhtree's do", same, "%")
        if embree is None:
            skip(f"{name}: Embree", "this Blender's system has no library embree4")
            continue
        show(
            f"{name}: Embree's rays",
            millions / seconds(partial(embree, origins, directions)),
            "million/s",
        )
        show(
            f"{name}: rays that end where Embree's do",
            agreement(distance, embree(origins, directions)),
            "%",
        )
        ratio = processor_time(partial(embree, origins, directions)) / our_work
        show(f"{name}: times as fast as Embree by processor time", ratio)

    oak = api.add_tree("oak")
    timed("an oak: the same", lambda: api.canopy_light(oak))


if __name__ == "__main__":
    main()
