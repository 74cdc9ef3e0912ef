"""The controls of a scan: how its points are read, and how its wood is then clothed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ...base.attachments import Text
from ...base.parameters import Group, choice, group, like, number, text, words
from ...foliage.parameters import Foliage
from ...mesh.parameters import BarkMaterial, MeshParameters
from ...plant.edits import Shaping
from ...plant.properties import Material
from ..tree.parameters import TreeParameters

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}  # in metres
AXES = ("z", "y", "x", "minus_z", "minus_y", "minus_x")
# What a newly scanned tree gets, whatever its species. Its twigs bear 5 m² of leaf over each m² of
# ground, as a leaf of 25 cm² every 4 cm.
STANDING: dict[str, Any] = {"root_give": 1.5, "self_weight": True, "twig_cover": 80.0}
SUFFIXES = (".las", ".laz", ".ply", ".xyz", ".txt", ".asc", ".pts", ".csv", ".tsv")


@dataclass(frozen=True)
class ScanOptions(Group):
    """These act once, on the points, which the plant does not keep."""

    up: str = choice("z", "Up Axis", "The scan's axis that points to the sky", AXES, main=True)
    unit: str = choice("m", "Unit", "Of the scan's coordinates", tuple(UNITS), main=True)
    tolerance: float = number(
        0,
        "Tolerance",
        "The farthest that simplifying the skeleton may move a branch. 0 is 1/200 of the height",
        (0, 1),
        "m",
        usual=(0, 0.2),
    )
    content: str = choice(
        "auto",
        "Content",
        "Whether each file is one tree, or all are tiles of one plot. Auto looks at the points",
        ("auto", "tree", "plot"),
    )
    tree_ids: str = words(
        "auto",
        "Tree Ids",
        "The field that numbers each point's tree. Auto takes treeID and the like, and none "
        "finds the trees anew",
    )


@dataclass(frozen=True)
class ScanParameters(Group):
    wood: Text | None = text("Wood", "The skeleton that was found in the scan", internal=True)
    species_name: str = like(TreeParameters, "species_name")
    shaping: Shaping = group(Shaping(), "Shaping")
    foliage: Foliage = group(Foliage(), "Foliage")
    bark: BarkMaterial = group(BarkMaterial(), "Bark")
    meshing: MeshParameters = group(MeshParameters(), "Mesh")
    material: Material = group(Material(), "Wood")

    def as_species(self, species: TreeParameters) -> ScanParameters:
        """The same wood with a species' leaves, bark and material."""
        # A grammar's leaf sites may set the amount of leaf, and a scan has none.
        amount = species.foliage.leaf_area_index or Foliage().leaf_area_index
        foliage = replace(species.foliage, leaf_area_index=amount, leaves=self.foliage.leaves)
        return replace(
            self,
            species_name=species.species_name,
            foliage=foliage,
            bark=species.bark,
            material=species.material.updated(**{n: self.material.value(n) for n in STANDING}),
        )


def names_a_field(tree_ids: str) -> bool:
    return tree_ids.lower() not in ("auto", "none", "")
