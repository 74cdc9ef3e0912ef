"""Whether this release would grow a stored recipe into the plant that was stored with it.

Growers have no version number that someone could forget to raise. The recipe is simply grown.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base.errors import PlantSimError
from ..base.progress import Steps, within
from .plants import SIGNATURE, grow, signature_today
from .recipe import Recipe
from .stands import build_stand, pool_recipes

# Format 1 stored no signature, so a whole plant is built and these are compared.
_MEASURES = ("vertices", "height_m", "crown_width_m", "dbh_m", "lai", "mean_leaf_inclination_deg")


def regrows_alike(recipe: Recipe, report: dict[str, Any]) -> Steps[bool]:
    recipe = recipe.still()
    try:
        if SIGNATURE in report:
            then, now = report[SIGNATURE], []
            for each in pool_recipes(recipe) if recipe.is_stand else [recipe]:
                now += yield from within(signature_today(each), 0, 0)
        else:
            job: Steps[Any] = build_stand(recipe) if recipe.is_stand else grow(recipe)
            today = (yield from within(job, 0, 0)).report
            then, now = ([each.get(name, 0) for name in _MEASURES] for each in (report, today))
        return np.shape(then) == np.shape(now) and np.allclose(then, now, rtol=1e-6, atol=0)
    except (PlantSimError, TypeError):  # A recipe that can no longer be grown is not alike.
        return False
