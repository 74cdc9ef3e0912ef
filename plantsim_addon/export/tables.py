"""A stored plant as a CSV table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.base.errors import PlantSimError
from ...core.base.files import write_text
from ...core.base.progress import Progress, Steps, within
from ...core.grow.plot.inventory import inventory_csv
from ...core.grow.scan.wood import cylinder_csv
from ...core.grow.wheat.organ_table import organ_table_csv
from ...core.light.measurement import Light
from ...core.light.table import light_table_csv, with_light
from ...core.pipeline.individuals import regrows_alike
from ...core.pipeline.plants import SIGNATURE, grow
from ..plant import plots, records, storage


def writing_organs(plant: Any, path: Path) -> Steps[None]:
    write_text(path, (yield from _organ_table(plant)))


def light_table(plants: Sequence[Any], light: Light) -> Steps[str]:
    """One wheat plot's organ table with its light, or else a shorter one for any meshes."""
    first = plants[0]
    if len(plants) == 1 and records.is_plant(first) and records.recipe_of(first).table == "organs":
        return with_light((yield from _organ_table(first)), light)
    return light_table_csv([plant.name for plant in plants], light)


def _organ_table(plant: Any) -> Steps[str]:
    recipe, report = records.recipe_of(plant), records.report_of(plant)
    if recipe.table != "organs":
        raise PlantSimError(f"{plant.name!r} is not wheat, and only wheat has an organ table")
    yield Progress("Measuring organs", 0)
    stored = (yield from within(storage.reading(plant), 0, 0.5)).plant
    # Format 1 kept no ranks or hidden lengths. They are known while it can still be grown.
    lacks_ranks = SIGNATURE not in report and not recipe.value("pruning")
    if lacks_ranks and (yield from within(regrows_alike(recipe, report), 0.5, 0.7)):
        stored = (yield from within(grow(recipe.still()), 0.7, 0.9)).plant
    yield Progress("Measuring organs", 0.9)
    return organ_table_csv(stored)


def writing_cylinders(scan: Any, path: Path) -> Steps[None]:
    """Of a tree, or of all in a plot."""
    if not plots.is_plot(scan) and records.recipe_of(scan).table != "cylinders":
        raise PlantSimError(f"{scan.name!r} was not scanned, so it has no cylinder table")
    tables: list[str] = []
    for tree in plots.trees_of(scan) if plots.is_plot(scan) else [scan]:
        number = None if tree is scan else records.report_of(tree).get("tree", 0)
        table = cylinder_csv((yield from storage.reading(tree)).plant.skeleton, number)
        tables.append(table.partition("\n")[2] if tables else table)
    write_text(path, "".join(tables))


def write_inventory(scan: Any, path: Path) -> None:
    write_text(path, inventory_csv([records.report_of(tree) for tree in plots.trees_of(scan)]))
