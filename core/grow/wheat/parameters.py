"""What a user may ask of a wheat plot."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

from ...base.attachments import Text
from ...base.files import DATA, read_text
from ...base.parameters import Group, Spec, choice, group, integer, like, number, switch, text
from ...plant.properties import Material, SurfaceMaterial

STAGES = ("tillering", "elongation", "flowering", "ripe")
CULTIVAR_FOLDER = DATA / "cultivars"
CULTIVARS = sorted({path.stem for path in CULTIVAR_FOLDER.glob("*.toml")} - {"common"})
MOST_SHOOTS_PER_PLANT = 20

# A solid rod as thick as the sheath, with the bending stiffness and weight of the hollow stem.
# Its leaves bring the damping to the 0.08 that is measured in the field.
STEM = Material(stiffness=2.0, density=550, damping=0.05, streamlining=-0.7)


@dataclass(frozen=True)
class BladeMaterial(SurfaceMaterial):
    """A thin leaf with parallel veins."""

    translucency: float = number(
        0.35, "Translucency", "Share of scattered light that passes through a blade", (0, 1)
    )
    bloom: float = number(
        0, "Bloom", "Wax that turns green sheaths, ears and blades a pale blue-grey", (0, 1)
    )
    leaf_spots: float = number(
        0, "Leaf Spots", "Flecks, tan blotches and dead tips. They change only the look", (0, 1)
    )
    rust: float = number(0, "Rust", "Stripes of yellow rust. They change only the look", (0, 1))


@dataclass(frozen=True)
class StrawMaterial(SurfaceMaterial):
    """Sheaths and internodes: smooth and finely ribbed."""

    bloom: float = like(BladeMaterial, "bloom")


@dataclass(frozen=True)
class EarMaterial(SurfaceMaterial):
    """Glumes, lemmas and awns: papery."""

    paleness: float = number(0, "Ear Paleness", "Bleaches ears, and lets light into them", (0, 1))
    bloom: float = like(BladeMaterial, "bloom")


@dataclass(frozen=True)
class Lodging(Group):
    lodging: float = number(
        0, "Lodging", "Share of the crop that wind and rain have laid for good", (0, 1), main=True
    )
    lodging_at: str = choice(
        "both",
        "Gives Way At",
        "Whole plants tip over at the root, or stems buckle at a low internode",
        ("root", "internode", "both"),
    )
    lodging_angle: float = number(
        78, "Angle", "From the vertical, of a fallen stem that nothing holds up", (10, 90), "°"
    )
    lodging_direction: float = number(
        0, "Direction", "Toward which stems fall, anticlockwise from X", (-360, 360), "°"
    )
    lodging_patch: float = number(
        4, "Patch Size", "Typical width of a lodged patch", (0.1, 500), "m", usual=(0.5, 20)
    )
    lodging_recovery: float = number(
        0.45,
        "Recovery",
        "How far ears have turned up again: 0 just after the fall or in a ripe crop, 1 upright",
        (0, 1),
    )


@dataclass(frozen=True)
class WheatParameters(Group):
    rows: int = integer(6, "Rows", "Number of rows, along Y", (1, 1000), usual=(1, 30), main=True)
    columns: int = integer(
        6, "Columns", "Plants in each row, along X", (1, 1000), usual=(1, 30), main=True
    )
    spacing: float = number(
        0.18, "Spacing", "Distance between plants", (0.01, 5), "m", usual=(0.02, 0.4), main=True
    )
    row_spacing: float = number(
        0,
        "Row Spacing",
        "Distance between rows; 0 makes it the same as between plants",
        (0, 5),
        "m",
        usual=(0, 0.4),
    )
    tillers: int = integer(
        0,
        "Shoots",
        "Shoots per plant once all have appeared, the main stem included. With 0, tillers appear "
        "and die as in the field, and fewer survive in a dense crop",
        (0, MOST_SHOOTS_PER_PLANT),
        usual=(0, 8),
        main=True,
    )
    stage: str = choice("flowering", "Stage", "How far the crop has developed", STAGES, main=True)
    thermal_time: float = number(
        0,
        "Thermal Time",
        "Degree-days since emergence, in place of the stage; 0 follows the stage. An 11-leaf "
        "cultivar flowers near 1,430 and is ripe by 2,100",
        (0, 5000),
        "°Cd",
        usual=(0, 2200),
        main=True,
    )
    cultivar: str = choice(
        "maxwell", "Cultivar", "The source of organ sizes and timing", CULTIVARS, main=True
    )
    cultivar_data: Text | None = text(
        "Cultivar Data", "A copy of the cultivar's figures, as JSON", internal=True
    )
    dimensions: Text | None = text(
        "Dimensions",
        "A table of blade, sheath and internode sizes by rank, in centimetres with ADEL-Wheat's "
        "columns. It replaces the cultivar's",
    )
    phyllochron: float = number(
        0,
        "Phyllochron",
        "Degree-days between successive leaves, 40 or more; 0 takes the cultivar's",
        (0, 200),
        "°Cd",
    )
    awns: bool = switch(True, "Awns", "Give the ears their bristles")
    awn_length: float = number(
        0, "Awn Length", "Length of the longest awns; 0 takes the cultivar's", (0, 0.15), "m"
    )
    awn_spread: float = number(
        1, "Awn Spread", "Multiplies the angle at which awns leave the ear", (0.3, 3)
    )
    ear_width: float = number(1, "Ear Width", "Multiplies the width of ears", (0.6, 1.8))
    ear_nod: float = number(1, "Ear Nod", "Multiplies how far a filling ear bends over", (0, 2))
    paleness: float = like(EarMaterial, "paleness")
    stay_green: float = number(
        0, "Stay Green", "Added to the life of the stem and top four blades", (-400, 500), "°Cd"
    )
    raggedness: float = number(
        0, "Raggedness", "From a tidy trial to shoots of uneven height that lean all ways", (0, 1)
    )
    leaf_size: float = number(
        1, "Leaf Size", "Multiplies the length and width of blades", (0.3, 2), usual=(0.6, 1.5)
    )
    leaf_width: float = number(1, "Leaf Width", "Multiplies only the width of blades", (0.5, 2))
    stem_length: float = number(
        1, "Stem Length", "Multiplies the length of internodes", (0.3, 2.5), usual=(0.6, 1.8)
    )
    leaf_angle: float = number(
        0, "Leaf Angle", "Added to the measured angle between blade and stem", (-45, 60), "°"
    )
    leaf_arch: float = number(
        1, "Leaf Arch", "Multiplies the measured curvature of blades; 0 is straight", (0, 2)
    )
    leaf_twist: float = number(
        110, "Leaf Twist", "Typical twist of a blade from collar to tip", (0, 360), "°"
    )
    tiller_lean: float = number(
        24, "Tiller Lean", "Angle from the vertical at which tillers leave the crown", (0, 50), "°"
    )
    variation: float = number(
        1,
        "Variation",
        "Scales all random differences in position, size, angle, timing and colour",
        (0, 2),
    )
    tolerance: float = number(
        0.0005,
        "Tolerance",
        "How far a blade's faces may lie from its exact surface. Stems and ears follow suit",
        (0.00005, 0.01),
        "m",
        usual=(0.0002, 0.005),
    )
    lodged: Lodging = group(Lodging(), "Lodging")
    blade_material: BladeMaterial = group(BladeMaterial(), "Blades")
    material: Material = group(STEM, "Mechanics")
    endless: bool = False  # A field repeats the plot, so fallen stems lie on those of its copies.

    def own_specs(self) -> Mapping[str, Spec]:
        """A cultivar that came with the recipe need not be installed."""
        specs = self.specs()
        if not isinstance(self.cultivar_data, Text):
            return specs
        known = tuple(dict.fromkeys([*CULTIVARS, self.cultivar_data.name]))
        return {**specs, "cultivar": replace(specs["cultivar"], choices=known)}

    def self_contained(self) -> Self:
        if self.cultivar_data and self.cultivar_data.name == self.cultivar:
            return self
        figures = _cultivar_file("common") | _cultivar_file(self.cultivar)
        return replace(self, cultivar_data=Text(self.cultivar, json.dumps(figures)))

    @property
    def between_rows(self) -> float:
        """m"""
        return self.row_spacing or self.spacing

    @property
    def plant_density(self) -> float:
        """Plants per m²."""
        return 1 / (self.spacing * self.between_rows)


@cache
def _cultivar_file(name: str) -> dict[str, Any]:
    return tomllib.loads(read_text(CULTIVAR_FOLDER / f"{name}.toml"))
