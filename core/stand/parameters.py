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
USUAL_TREES = 300
SHRUB = "hazel"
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
class Openings(Group):
    paths: Geometry | None = curve("Paths", "Each spline is a path through the forest", main=True)
    path_width: float = number(
        3, "Path Width", "Of its bare earth", (0.3, 100), "m", usual=(0.5, 10)
    )
    clearings: Geometry | None = curve("Clearings", "No tree stands inside its splines", main=True)


@dataclass(frozen=True)
class Layers(Group):
    """Each multiplies what the structure has, and is placed by the light under the trees."""

    undergrowth: float = number(1, "Undergrowth", "Saplings and shrubs", (0, 20), usual=(0, 4))
    deadwood: float = number(
        1, "Dead Wood", "Snags, stumps, logs and branches", (0, 20), usual=(0, 4)
    )
    ground_cover: float = number(1, "Ground Cover", "Grass, ferns and herbs", (0, 5), usual=(0, 2))
    litter: bool = switch(True, "Litter", "Dead leaves or moss over the ground, and earth on paths")


@dataclass(frozen=True)
class ForestParameters(Group):
    structure: str = choice(
        "parkland",
        "Structure",
        "Young rows; a thinned wood of one age; three ages together; that with old trees, gaps and "
        "much dead wood; or trees that grew in the open, with nothing under them",
        ("plantation", "managed", "uneven", "old_growth", "parkland"),
        main=True,
    )
    age: float = number(
        0,
        "Age",
        "Of the oldest trees. 0 follows the structure. Parkland has the species' usual sizes",
        (0, 1000),
        "years",
        usual=(0, 250),
        main=True,
    )
    trees: int = integer(
        300,
        "Trees",
        "How many to plant. A terrain gets fewer if no more fit. 0 fills it, or plants 300",
        (0, MOST_INSTANCES),
        usual=(0, 10_000),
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
        "Between trunks. At 0.62 a wood is closed, and parkland trees stand at least that share of "
        "the distance apart at which their crowns touch",
        (0.2, 10),
        usual=(0.4, 2),
        main=True,
    )
    season: float = like(Foliage, "season")
    tree_size: float = number(
        1,
        "Tree Size",
        "Multiplies each species' usual height, and in a wood its spacing",
        (0.05, 2.5),
        usual=(0.3, 1.5),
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
        "Different trees of each species. Memory follows this, not the count. 0 follows the mix",
        (0, 12),
    )
    ground: Terrain = group(Terrain(), "Ground")
    openings: Openings = group(Openings(), "Openings")
    layers: Layers = group(Layers(), "Under the Trees")
    display: Display = group(Display(), "Display")

    def self_contained(self) -> Self:
        names = self.species if self.structure == "parkland" else f"{self.species},{SHRUB}"
        mix.shares(self.species)
        return replace(self, species_data=mix.with_shipped(names, self.species_data))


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
    variants: int = integer(6, "Variants", "Different trees of each species", (1, 12))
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
        20, "Width", "Along X, without a terrain", (0.1, 5000), "m", usual=(1, 100), main=True
    )
    length: float = number(
        20, "Length", "Along Y, without a terrain", (0.1, 5000), "m", usual=(1, 100), main=True
    )
    unevenness: float = like(FieldParameters, "unevenness")
    ground: Terrain = group(Terrain(slope_limit=55), "Ground")
    display: Display = group(Display(near_distance=0, far_distance=30), "Display")
