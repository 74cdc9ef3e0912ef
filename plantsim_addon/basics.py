"""What operators and panels need of the core. None of it loads numba, so enabling stays quick."""

from ..core.errors import PlantSimError
from ..core.export.parameters import ExportParameters
from ..core.grow.scan.parameters import SUFFIXES as SCAN_SUFFIXES
from ..core.grow.scan.parameters import ScanOptions
from ..core.grow.tree.species import species_names
from ..core.measure.parameters import SwayParameters
from ..core.parameters import Group, Kind, Spec
from ..core.physics.staging import EVENTS, SimulationParameters
from ..core.progress import Progress, Steps, finish
from ..core.recipe import (
    KINDS,
    FieldRecipe,
    ForestRecipe,
    PrunableRecipe,
    Recipe,
    ScanRecipe,
    StandRecipe,
    TreeRecipe,
    WheatRecipe,
    WoodyRecipe,
)
from ..core.stand.mix import shares as species_shares
from ..core.warmup.plan import COMPILING
from ..core.wind.parameters import WIND_PRESETS

__all__ = [
    "COMPILING",
    "EVENTS",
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
    "PrunableRecipe",
    "Recipe",
    "ScanOptions",
    "ScanRecipe",
    "SimulationParameters",
    "Spec",
    "StandRecipe",
    "Steps",
    "SwayParameters",
    "TreeRecipe",
    "WheatRecipe",
    "WoodyRecipe",
    "finish",
    "species_names",
    "species_shares",
]
