"""How fast wheat grows and is untangled: the paper's plot, and a dense crop on 4 m²."""

from __future__ import annotations

from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.collide.untangle import untangle
from bl_ext.user_default.plantsim.core.grow.wheat.grower import grow_wheat
from bl_ext.user_default.plantsim.core.grow.wheat.parameters import WheatParameters
from bl_ext.user_default.plantsim.core.mesh.surface import Surface
from measure import seconds, show

PLOT = WheatParameters(rows=6, columns=6, spacing=0.18, tillers=3, stage="flowering")
DENSE = WheatParameters(rows=32, columns=32, spacing=0.063, tillers=2, stage="flowering")
LODGED = WheatParameters(rows=8, columns=32, spacing=0.032, row_spacing=0.125).updated(lodging=1)


def untangling(sown: WheatParameters, seed: int) -> float:
    """Seconds to find the collisions and remove them."""
    _, found = finish(untangle(finish(grow_wheat(sown, seed)), Surface.none(), True))
    return float(found.detect_s + found.resolve_s)


if __name__ == "__main__":
    show("108 shoots: grow", seconds(lambda: finish(grow_wheat(PLOT, 1)), 3), "s")
    untangling(PLOT, 0)  # loads the kernels
    slowest = max(untangling(PLOT, seed) for seed in range(20))
    show("108 shoots: untangle, the slowest of 20 seeds", slowest, "s", at_most=0.5)
    show("2,048 shoots on 4 m²: grow", seconds(lambda: finish(grow_wheat(DENSE, 1)), 1), "s")
    show("2,048 shoots on 4 m²: untangle", untangling(DENSE, 0), "s", at_most=10)
    show("1 m², lodged: grow", seconds(lambda: finish(grow_wheat(LODGED, 1)), 3), "s")
    show("1 m², lodged: untangle", untangling(LODGED, 0), "s")
