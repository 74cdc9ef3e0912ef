"""The calls of `api` that find crossing organs."""

from __future__ import annotations

from ...core.base.progress import Watch, finish
from ..plant.plots import Plants, listed
from . import collisions


def check_collisions(
    targets: Plants, *, progress: Watch = None
) -> list[tuple[tuple[str, int], tuple[str, int]]]:
    """The organs of any meshes that cross, each as (object name, organ_id). Selects their faces."""
    return finish(collisions.checking(listed(targets)), progress).pairs
