"""What operators and panels need of the core. None of it loads numba, so enabling stays quick."""

from ..core.errors import PlantSimError
from ..core.export.parameters import ExportParameters
from ..core.grow.scan.parameters import SUFFIXES as SCAN_SUFFIXES
from ..core.grow.scan.parameters import ScanOptions
from ..core.grow.tree.species import species_names
from ..core.measure.parameters import SwayParameters
from ..core.parameters import Group, Kind, Spec
from ..core.progress import Progress, Steps, finish
from ..core.recipe import (
    KINDS,
    FieldRecipe,
    ForestRecipe,
    Recipe,
    ScanRecipe,
    StandRecipe,
    TreeRecipe,
    WheatRecipe,
    WoodyRecipe,
)
from ..core.warmup.plan import COMPILING
from ..core.wind.parameters import WIND_PRESETS

__all__ = [
    "COMPILING",
    "KINDS",
    "SCAN_SUFFIXES",
    "WIND_PRESETS",
    "ExportParameters",
    "FieldRecipe",
    "ForestRecipe",
    "Group",
    "Kind",
    "PlantSimError",
    "Progress",
    "Recipe",
    "ScanOptions",
    "ScanRecipe",
    "Spec",
    "StandRecipe",
    "Steps",
    "SwayParameters",
    "TreeRecipe",
    "WheatRecipe",
    "WoodyRecipe",
    "finish",
    "species_names",
]
