"""The jobs that fill the kernel cache, in the order in which a new user needs them.

numba compiles a kernel for the types of its first call, and a list of those types would go stale.
So tiny real jobs (jobs.py) call the kernels. This table says whose kernels each job covers, and
tests/core/warmup fails for any kernel that its job does not reach.
"""

from __future__ import annotations

from typing import NamedTuple

COMPILING = "Compiling for first use"

_CORE = __name__.removesuffix("warmup.plan")


class WarmUpJob(NamedTuple):
    name: str  # of its function, and as the user reads it
    covers: tuple[str, ...]  # modules and packages of the core


PLAN = (
    WarmUpJob("bark", ("mesh", "plant.subtrees")),
    WarmUpJob("trees", ("grow.tree", "grow.yearly", "collide.wood", "foliage", "plant")),
    WarmUpJob("collisions", ("collide", "spatial.components", "spatial.neighbours")),
    WarmUpJob("wind", ("mechanics", "motion.modal", "base.products", "mesh.skin", "plant.sums")),
    WarmUpJob("grammars", ("grow.lsystem", "collide.parting")),
    WarmUpJob("colonization", ("grow.colonization",)),
    WarmUpJob("stands", ("stand", "air.shelter", "spatial.land", "spatial.rasters")),
    WarmUpJob(
        "scans",
        ("grow.scan", "spatial.projection", "spatial.grid", "spatial.paths"),
    ),
    WarmUpJob("hedges", ("spatial.closest",)),
    WarmUpJob("export", ("encode.game", "encode.gltf")),
    WarmUpJob("wheat", ("grow.wheat", "encode.wind.contact")),
    WarmUpJob("light", ("light",)),
    WarmUpJob("physics", ("motion", "spatial.boxes", "spatial.crossings")),
)


def warm_up_job_for(module: str) -> WarmUpJob | None:
    """The warm-up job that covers a module most narrowly, given the module's full name."""
    claims = [
        (len(part), job)
        for job in PLAN
        for part in job.covers
        if f"{module}.".startswith(f"{_CORE}{part}.")
    ]
    return max(claims)[1] if claims else None
