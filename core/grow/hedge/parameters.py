"""The controls of a hedge."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...base.attachments import Geometry
from ...base.parameters import Group, curve, geometry, group, like, number
from ...foliage.parameters import Foliage
from ...mesh.parameters import BarkMaterial, MeshParameters
from ...plant.properties import Material
from ..tree.parameters import TreeParameters

CLIPPED_LEAF = 0.055  # m, the longest that a species' leaves start at: clipping keeps them small


@dataclass(frozen=True)
class HedgeParameters(Group):
    path: Geometry | None = curve("Path", "The curve that the hedge stands on")
    crown_mesh: Geometry | None = geometry(
        "Topiary", "A closed mesh to clip it to, in place of path, height and width"
    )
    terrain: Geometry | None = geometry("Terrain", "The mesh that the path is dropped onto")
    height: float = number(
        1.8, "Height", "Above the path", (0.15, 12), "m", usual=(0.3, 4), main=True
    )
    width: float = number(
        0.8, "Width", "From side to side", (0.15, 8), "m", usual=(0.3, 2), main=True
    )
    shagginess: float = number(
        0, "Shagginess", "From freshly clipped to left for years", (0, 1), main=True
    )
    stem_spacing: float = number(
        0.35, "Stem Spacing", "Between the plants", (0.1, 5), "m", usual=(0.2, 1)
    )
    species_name: str = like(TreeParameters, "species_name")
    foliage: Foliage = group(Foliage(), "Foliage")
    bark: BarkMaterial = group(BarkMaterial(), "Bark")
    meshing: MeshParameters = group(MeshParameters(detail=160_000), "Mesh")
    material: Material = group(Material(), "Wood")

    def as_species(self, species: TreeParameters) -> HedgeParameters:
        """Its leaf area index is per square metre of the surface."""
        foliage = replace(
            species.foliage,
            leaves=self.foliage.leaves,
            leaf_area_index=4,
            leaf_size=min(species.foliage.leaf_size, CLIPPED_LEAF),
            leaf_scatter=max(species.foliage.leaf_scatter, 0.55),
            shoot_droop=0,
        )
        return replace(
            self,
            species_name=species.species_name,
            foliage=foliage,
            bark=species.bark,
            material=species.material,
        )
