"""Recipes: everything needed to make a plant again, and their stored form."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from ..air.parameters import WindParameters
from ..base.attachments import Geometry
from ..base.errors import PlantSimError
from ..base.parameters import Group, geometry, group, integer, switch
from ..grow.scan.parameters import ScanParameters
from ..grow.tree.parameters import TreeParameters
from ..grow.wheat.parameters import WheatParameters
from ..stand.parameters import FieldParameters, ForestParameters

FORMAT = 1
_CALM = WindParameters(wind=0)


@dataclass(frozen=True)
class Recipe(Group):
    kind: ClassVar[str]

    seed: int = integer(
        0, "Seed", "Another number grows another individual", (0, 2**31 - 1), main=True
    )
    resolve: bool = switch(
        True, "Untangle", "Move leaves so that none passes through another organ", main=True
    )
    plant: Group = group(Group(), "Plant")
    motion: WindParameters = group(_CALM, "Wind")

    def still(self) -> Self:
        """The same plant without its wind."""
        return replace(self, motion=_CALM)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "kind": self.kind, "parameters": self.stored()})


@dataclass(frozen=True)
class PrunableRecipe(Recipe):
    """That of real plants, as opposed to a stand's instances."""

    pruning: Geometry | None = geometry(
        "Pruning", "Whatever grows through this mesh's surface is cut off there. Not for stands"
    )


@dataclass(frozen=True)
class WheatRecipe(PrunableRecipe):
    kind = "wheat"
    plant: WheatParameters = group(WheatParameters(), "Wheat")


@dataclass(frozen=True)
class TreeRecipe(PrunableRecipe):
    kind = "tree"
    plant: TreeParameters = group(TreeParameters(), "Tree")


@dataclass(frozen=True)
class ScanRecipe(PrunableRecipe):
    kind = "scan"
    plant: ScanParameters = group(ScanParameters(), "Scanned Tree")


@dataclass(frozen=True)
class ForestRecipe(Recipe):
    kind = "forest"
    plant: ForestParameters = group(ForestParameters(), "Forest")


@dataclass(frozen=True)
class FieldRecipe(Recipe):
    kind = "field"
    plant: FieldParameters = group(FieldParameters(), "Field")


WoodyRecipe = TreeRecipe | ScanRecipe
StandRecipe = ForestRecipe | FieldRecipe
KINDS: dict[str, type[Recipe]] = {
    recipe.kind: recipe
    for recipe in (WheatRecipe, TreeRecipe, ScanRecipe, ForestRecipe, FieldRecipe)
}


def from_json(text: str) -> Recipe:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise PlantSimError(f"the stored recipe is damaged: {error}") from error
    match stored:
        case {"format": int(version)} if version > FORMAT:
            raise PlantSimError(
                f"this plant was made by a newer PlantSim (format {version}); update to edit it"
            )
        case {"format": int(), "kind": str(kind), "parameters": dict(values)} if kind in KINDS:
            return KINDS[kind]().restored(values)
    raise PlantSimError("the stored recipe is damaged: it lacks a format, kind or parameters")
