"""The controls of a climber."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...base.attachments import Geometry
from ...base.parameters import Group, geometry, group, like, number
from ...foliage.parameters import Foliage
from ...mesh.parameters import BarkMaterial, MeshParameters
from ...plant.properties import Material
from ..tree.parameters import TreeParameters


@dataclass(frozen=True)
class ClimberParameters(Group):
    support: Geometry | None = geometry(
        "Support", "The mesh that it grows over, from its own origin"
    )
    reach: float = number(
        4, "Reach", "The length of its longest stems", (0.2, 30), "m", usual=(0.5, 12), main=True
    )
    cover: float = number(0.7, "Cover", "From a few runners to a closed mat", (0, 1), main=True)
    climbing: float = number(
        0.5, "Climbing", "How keenly it grows upward; below 0, it trails down", (-1, 1), main=True
    )
    species_name: str = like(TreeParameters, "species_name")
    foliage: Foliage = group(Foliage(), "Foliage")
    bark: BarkMaterial = group(BarkMaterial(), "Bark")
    meshing: MeshParameters = group(MeshParameters(detail=80_000), "Mesh")
    material: Material = group(Material(), "Wood")

    def as_species(self, species: TreeParameters) -> ClimberParameters:
        """Its leaf area index is per square metre of the support that it covers."""
        index = min(species.foliage.leaf_area_index or 2.5, 2.5)
        foliage = replace(species.foliage, leaves=self.foliage.leaves, leaf_area_index=index)
        return replace(
            self,
            species_name=species.species_name,
            foliage=foliage,
            bark=species.bark,
            material=species.material,
        )
