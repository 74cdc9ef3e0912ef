"""What operators and panels need of the core. None of it loads numba, so enabling stays quick."""

from ..core.air.parameters import WIND_PRESETS
from ..core.base.errors import PlantSimError
from ..core.base.files import write_text
from ..core.base.parameters import Group, Kind, Spec
from ..core.base.progress import Progress, Steps, finish, within
from ..core.encode.gltf.parameters import PLANT_LODS, ExportParameters
from ..core.grow.scan.parameters import SUFFIXES as SCAN_SUFFIXES
from ..core.grow.scan.parameters import ScanOptions
from ..core.grow.tree.species import shipped_name, species_names, title_of
from ..core.light.parameters import LightParameters
from ..core.measure.parameters import SwayParameters
from ..core.pipeline.recipe import (
    KINDS,
    NEW_FOREST,
    FieldRecipe,
    MeadowRecipe,
    Recipe,
    WheatRecipe,
)
from ..core.pipeline.simulation import EVENTS, SimulationParameters
from ..core.stand.mix import shares as species_shares
from ..core.warmup.plan import COMPILING

__all__ = [
    "COMPILING",
    "EVENTS",
    "KINDS",
    "NEW_FOREST",
    "PLANT_LODS",
    "SCAN_SUFFIXES",
    "WIND_PRESETS",
    "ExportParameters",
    "FieldRecipe",
    "Group",
    "Kind",
    "LightParameters",
    "MeadowRecipe",
    "PlantSimError",
    "Progress",
    "Recipe",
    "ScanOptions",
    "SimulationParameters",
    "Spec",
    "Steps",
    "SwayParameters",
    "WheatRecipe",
    "finish",
    "shipped_name",
    "species_names",
    "species_shares",
    "title_of",
    "within",
    "write_text",
]
