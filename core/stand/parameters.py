"""What a user may ask of a forest, an avenue, a field or a meadow."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ..base.attachments import Geometry, Text
from ..base.parameters import (
    Group,
    choice,
    curve,
    geometry,
    group,
    integer,
    like,
    number,
    switch,
    text,
    words,
)
from ..foliage.parameters import Foliage
from ..grow.sward.parameters import SwardParameters
from ..grow.wheat.parameters import WheatParameters
from ..plant.edits import Shaping
from . import mix

MOST_INSTANCES = 2_000_000
TREE_TURNS, TILE_TURNS = 3, 2  # ways of facing, for which the wind poses a pool


@dataclass(frozen=True)
class Terrain(Group):
    terrain: Geometry | None = geometry(
        "Terrain",
        "The mesh to plant on, in place of a plain. A vertex group named density thins the stand "
        "where its weights are low",
        main=True,
    )
    slope_limit: float = number(40, "Slope Limit", "Nothing grows on steeper ground", (0, 85), "°")


@dataclass(frozen=True)
class Display(Group):
    """How a stand is drawn. None of it changes where plants stand."""

    thinning: str = choice(
        "viewport",
        "Thinning",
        "Where to leave out plants that the scene's camera cannot see, and draw far ones coarsely. "
        "A thinned render loses their shadows and reflections",
        ("viewport", "always", "never"),
        main=True,
    )
    near_distance: float = number(
        35,
        "Real Leaves Within",
        "In a render, trees this close to the camera have their real leaves",
        (0, 1000),
        "m",
        usual=(0, 100),
    )
    far_distance: float = number(
        120,
        "Coarse Beyond",
        "Where thinning applies, plants this far from the camera are coarse, and only lean",
        (0, 100_000),
        "m",
        usual=(0, 500),
    )
    show_shelter: bool = switch(
        False, "Show Shelter", "Colour plants by the wind they get: blue is calm, red is all of it"
    )


@dataclass(frozen=True)
class ForestParameters(Group):
    trees: int = integer(
        300,
        "Trees",
        "How many to plant. A terrain gets fewer if no more fit",
        (1, MOST_INSTANCES),
        usual=(1, 10_000),
        main=True,
    )
    species: str = words(
        "oak,birch,pine",
        "Species",
        "Species or presets between commas, each with an optional share, as in oak:3,birch",
        main=True,
    )
    species_data: Text | None = text(
        "Species Data", "Copies of the species and presets that the mix names", internal=True
    )
    crown_spacing: float = number(
        0.62,
        "Spacing",
        "The least distance between trunks, as a share of that at which their crowns just touch",
        (0.2, 10),
        usual=(0.4, 2),
        main=True,
    )
    season: float = like(Foliage, "season")
    tree_size: float = number(
        1, "Tree Size", "Multiplies each species' usual height", (0.05, 2.5), usual=(0.3, 1.5)
    )
    size_variation: float = number(
        0.13, "Size Variation", "Standard deviation of height, as a share of it", (0, 0.3)
    )
    turn_variation: float = number(
        0.4,
        "Turn Variation",
        "From three ways that trees may face, in which they bend most truly, to any way",
        (0, 1),
    )
    grouping: float = number(
        0.6, "Grouping", "From an even mix to groves of one species each", (0, 1)
    )
    variants: int = integer(
        3,
        "Variants",
        "Different trees of each species. Memory follows this, not the count",
        (1, 12),
    )
    ground: Terrain = group(Terrain(), "Ground")
    display: Display = group(Display(), "Display")

    def self_contained(self) -> Self:
        return replace(self, species_data=mix.with_shipped(self.species, self.species_data))


@dataclass(frozen=True)
class AvenueParameters(Group):
    path: Geometry | None = curve("Path", "The curve that the trees stand along")
    terrain: Geometry | None = geometry("Terrain", "The mesh that they stand on", main=True)
    species: str = like(ForestParameters, "species", "maple")
    species_data: Text | None = like(ForestParameters, "species_data")
    spacing: float = number(
        10, "Spacing", "Between the trees of a row", (0.5, 500), "m", usual=(3, 25), main=True
    )
    width: float = number(
        0,
        "Width",
        "Between two rows beside the path; 0 for one row on it",
        (0, 200),
        "m",
        usual=(0, 30),
        main=True,
    )
    height: float = number(
        0,
        "Height",
        "Of a typical tree. 0 takes the species' own",
        (0, 120),
        "m",
        usual=(0, 30),
        main=True,
    )
    clearance: float = like(Shaping, "clearance")
    season: float = like(Foliage, "season")
    size_variation: float = like(ForestParameters, "size_variation", 0.06)
    variants: int = like(ForestParameters, "variants", 6)
    display: Display = group(Display(thinning="never", near_distance=60), "Display")

    def self_contained(self) -> Self:
        return replace(self, species_data=mix.with_shipped(self.species, self.species_data))


@dataclass(frozen=True)
class Crop(WheatParameters):
    """A field's wheat. The field decides the size of the plot that it is tiled from."""

    rows: int = 8
    columns: int = 32
    spacing: float = 0.032
    row_spacing: float = number(
        0.125, "Row Spacing", "Distance between drilled rows", (0.03, 1), "m", main=True
    )
    tolerance: float = like(WheatParameters, "tolerance", 0.002)


@dataclass(frozen=True)
class FieldParameters(Group):
    width: float = number(
        20,
        "Width",
        "Along X, without a terrain or outline",
        (0.1, 5000),
        "m",
        usual=(1, 100),
        main=True,
    )
    length: float = number(
        20,
        "Length",
        "Along Y, without a terrain or outline",
        (0.1, 5000),
        "m",
        usual=(1, 100),
        main=True,
    )
    plant_density: float = number(
        250, "Plants", "Sowing density", (5, 700), "per m²", usual=(100, 400), main=True
    )
    outline: Geometry | None = geometry(
        "Outline", "A mesh or filled curve: wheat grows under or over it", main=True
    )
    row_direction: float = number(0, "Row Direction", "Anticlockwise from X", (-180, 180), "°")
    unevenness: float = number(
        0.5, "Unevenness", "How much height and colour drift across the field", (0, 1)
    )
    ground: Terrain = group(Terrain(), "Ground")
    crop: Crop = group(Crop(), "Wheat")
    display: Display = group(Display(near_distance=0, far_distance=8), "Display")

    def self_contained(self) -> Self:
        return replace(self, crop=self.crop.self_contained())


@dataclass(frozen=True)
class MeadowParameters(Group):
    sward: SwardParameters = group(SwardParameters(), "Ground Plants")
    width: float = number(
        20, "Width", "Along X, without a terrain", (0.1, 5000), "m", usual=(1, 100)
    )
    length: float = number(
        20, "Length", "Along Y, without a terrain", (0.1, 5000), "m", usual=(1, 100)
    )
    unevenness: float = like(FieldParameters, "unevenness")
    ground: Terrain = group(Terrain(slope_limit=55), "Ground")
    display: Display = group(Display(near_distance=0, far_distance=30), "Display")
