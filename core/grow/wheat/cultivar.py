"""A cultivar: the figures in its data file, with what the user's parameters replace."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, floats
from ...base.errors import PlantSimError
from .dimensions import CENTIMETRE, Sizes, read_dimensions, tiller_of
from .parameters import WheatParameters

_SHORTEST_PHYLLOCHRON = 40  # °Cd
_NONE = ((0, 0),)  # for a curve that the copy in an earlier recipe lacks

# Each named stage, as a share of the time to the flag leaf's collar plus degree-days.
_STAGES = {
    "tillering": (0.43, 0),
    "elongation": (0.84, 0),
    "flowering": (1, 340),
    "ripe": (1, 1010),
}


@dataclass(frozen=True, eq=False)
class Cultivar:
    """Lengths are in metres and times in degree-days. The data files describe each entry."""

    measured: list[Sizes]  # the main stem, then any tillers that have sizes of their own
    phyllochron: float
    tillering: Floats
    trial_density: float
    main_stem_lag: Floats
    tiller_lag: Floats
    rosette: Floats
    leaf_life: Floats
    stay_green: float
    insertion: Floats
    arch: Floats
    knee: Floats
    outline: Floats
    peduncle_length: float
    peduncle_width: float
    ear_length: float
    ear_width: float
    awn_length: float
    awn_spread: float  # multiplies the usual
    raggedness: float
    spikelets: int

    @property
    def flag_time(self) -> float:
        """When the main stem's last collar shows."""
        return self.measured[0].leaves * self.phyllochron

    def stage_time(self, stage: str) -> float:
        share, after = _STAGES[stage]
        return round(share * self.flag_time + after)

    def sizes(self, order: int) -> Sizes:
        """Of the main stem (0) or a tiller."""
        if order < len(self.measured):
            return self.measured[order]
        return tiller_of(self.measured[0], order)


def cultivar_for(parameters: WheatParameters) -> Cultivar:
    if 0 < parameters.phyllochron < _SHORTEST_PHYLLOCHRON:
        raise PlantSimError(
            f"phyllochron must be 0 or at least {_SHORTEST_PHYLLOCHRON} degree-days, "
            f"not {parameters.phyllochron:g}"
        )
    try:
        return _cultivar(
            parameters, json.loads(parameters.self_contained().value("cultivar_data").body)
        )
    except PlantSimError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise PlantSimError(
            f"the cultivar {parameters.cultivar!r} is damaged: {error!r}"
        ) from error


def _cultivar(parameters: WheatParameters, data: dict[str, Any]) -> Cultivar:
    if parameters.dimensions is None:
        ranks = np.arange(1, data["leaves"] + 1)
        curves = (data["main_stem"][trait] for trait in Sizes._fields)
        measured = [Sizes(*(broken_line(curve, ranks) * CENTIMETRE for curve in curves))]
    else:
        measured = read_dimensions(parameters.dimensions)
    awn_length = parameters.awn_length or data["awn_length"] * CENTIMETRE
    return Cultivar(
        measured=measured,
        phyllochron=parameters.phyllochron or data["phyllochron"],
        tillering=floats(data["tillering"]),
        trial_density=data["trial_density"],
        main_stem_lag=floats(data.get("main_stem_lag", _NONE)),
        tiller_lag=floats(data.get("tiller_lag", _NONE)),
        rosette=floats(data.get("rosette", _NONE)),
        leaf_life=floats(data["leaf_life"]),
        stay_green=parameters.stay_green,
        insertion=np.radians(data["insertion"]),
        arch=np.radians(data["arch"]),
        knee=floats(data["knee"]),
        outline=floats(data["outline"]),
        peduncle_length=data["peduncle_length"] * CENTIMETRE,
        peduncle_width=data["peduncle_width"] * CENTIMETRE,
        ear_length=data["ear_length"] * CENTIMETRE,
        ear_width=data["ear_width"] * CENTIMETRE * parameters.ear_width,
        awn_length=awn_length if parameters.awns else 0.0,
        awn_spread=parameters.awn_spread,
        raggedness=parameters.raggedness,
        spikelets=data["spikelets"],
    )


def thermal_time_of(parameters: WheatParameters, cultivar: Cultivar) -> float:
    return parameters.thermal_time or cultivar.stage_time(parameters.stage)


def broken_line(points: ArrayLike, x: ArrayLike) -> Floats:
    """The line through [x, y] `points`, level beyond its ends."""
    knots = floats(points)
    return floats(np.interp(floats(x), knots[:, 0], knots[:, 1]))
