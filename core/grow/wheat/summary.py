"""The figures that an agronomist would quote for a plot."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...plant.organs import OrganKind
from ...plant.plant import Plant
from .cultivar import cultivar_for, thermal_time_of
from .organ_table import measure
from .parameters import STAGES, WheatParameters


def wheat_summary(plant: Plant, parameters: WheatParameters, _: object = None) -> dict[str, Any]:
    """Data that JSON can hold. Indices are per area sown: rows × columns × both spacings."""
    organs, measures = plant.organs, measure(plant)
    cultivar = cultivar_for(parameters)
    time = thermal_time_of(parameters, cultivar)
    plants = parameters.rows * parameters.columns
    ground = plants / parameters.plant_density
    blade = organs.kind == OrganKind.LEAF
    leaf_area = measures.area[blade]
    shoots = len(np.unique(organs.tiller_id))
    ears = int((organs.kind == OrganKind.EAR).sum())
    return {
        "cultivar": parameters.cultivar,
        "dimensions": parameters.dimensions.name if parameters.dimensions else None,
        "stage": min(STAGES, key=lambda stage: abs(cultivar.stage_time(stage) - time)),
        "thermal_time": time,
        "phyllochron": cultivar.phyllochron,
        "awn_length_m": cultivar.awn_length,
        "plants": plants,
        "shoots": shoots,
        "ears": ears,
        "blades": len(leaf_area),
        "ground_area_m2": ground,
        "plants_per_m2": plants / ground,
        "shoots_per_m2": shoots / ground,
        "ears_per_m2": ears / ground,
        "leaf_area_m2": float(leaf_area.sum()),
        "lai": float(leaf_area.sum() / ground),
        "green_lai": float((leaf_area * organs.green[blade]).sum() / ground),
        "mean_leaf_inclination_deg": float(
            np.average(measures.inclination[blade], weights=leaf_area) if blade.any() else 0
        ),
    }
