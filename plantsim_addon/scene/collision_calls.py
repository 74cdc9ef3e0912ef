"""The calls of `api` that find crossing organs."""

from __future__ import annotations

from ...core.base.progress import Watch, finish
from ..growing.untangling import untangling
from ..plant.plots import Plants, listed
from . import collisions


def check_collisions(
    targets: Plants, *, progress: Watch = None
) -> list[tuple[tuple[str, int], tuple[str, int]]]:
    """The organs of any meshes that cross, each as (object name, organ_id). Selects their faces."""
    return finish(collisions.checking(listed(targets)), progress).pairs


def untangle(plants: Plants, *, discard_edits: bool = False, progress: Watch = None) -> int:
    """Move the plants' leaves out of each other and their neighbours. Returns how many moved."""
    return finish(untangling(listed(plants), discard_edits=discard_edits), progress)
