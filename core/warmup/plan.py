"""The rehearsals that fill the kernel cache, in the order in which a new user needs them.

numba compiles a kernel for the types of its first call, and a list of those types would go stale.
So each rehearsal is a tiny real job (rehearsals.py). This table only says whose kernels it covers,
and tests/core/warmup fails for any kernel that its rehearsal does not reach.
"""

from __future__ import annotations

from typing import NamedTuple

COMPILING = "Compiling for first use"

_CORE = __name__.removesuffix("warmup.plan")


class Rehearsal(NamedTuple):
    name: str  # of its function, and as the user reads it
    covers: tuple[str, ...]  # modules and packages of the core


PLAN = (
    Rehearsal("bark", ("mesh",)),
    Rehearsal("trees", ("grow.colonization", "grow.nodes", "grow.tree", "plant")),
    Rehearsal("collisions", ("collide",)),
    Rehearsal("wind", ("wind", "bake", "mesh.skin", "plant.sums")),
    Rehearsal("grammars", ("grow.lsystem",)),
    Rehearsal("stands", ("stand",)),
    Rehearsal("scans", ("grow.scan",)),
    Rehearsal("export", ("export",)),
    Rehearsal("physics", ("physics",)),
)


def rehearsal_for(module: str) -> Rehearsal | None:
    """The rehearsal that covers a module most narrowly, given the module's full name."""
    claims = [
        (len(part), rehearsal)
        for rehearsal in PLAN
        for part in rehearsal.covers
        if f"{module}.".startswith(f"{_CORE}{part}.")
    ]
    return max(claims)[1] if claims else None
