"""Grows a tree and a plot. Writes their reports to a file or, if that exists, compares with it."""

import json
import math
import sys
from pathlib import Path

from plantsim.core.base.indices import spread_out
from plantsim.core.base.progress import finish
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import TreeRecipe, WheatRecipe

RECIPES = (
    TreeRecipe(resolve=False).updated(height=4, detail=8000, wind=6),
    WheatRecipe(resolve=False).updated(rows=9, columns=2, tolerance=0.004),
)
FIGURES = ("height_m", "lai", "frequency_hz")

figures = {"last of many indices": float(spread_out(2_000_000, 12_000)[-1])}
for recipe in RECIPES:
    report = finish(build(recipe)).report
    figures |= {f"{recipe.kind} {name}": report[name] for name in FIGURES if name in report}
    figures |= {f"{recipe.kind} signature {k}": each for k, each in enumerate(report["signature"])}

path = Path(sys.argv[1])
if not path.exists():
    path.write_text(json.dumps(figures))
else:
    first = json.loads(path.read_text())
    wrong = {
        k: (first[k], v) for k, v in figures.items() if not math.isclose(first[k], v, rel_tol=1e-5)
    }
    print(f"{len(figures) - len(wrong)} of {len(figures)} figures agree on {sys.platform}")
    sys.exit(f"these differ: {wrong}" if wrong else 0)
