"""A canopy's light from sun, sky and a whole day, as a report and as columns for its organs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.arrays import Floats, floats
from ..base.errors import PlantSimError
from ..base.progress import Steps, within
from ..plant.organs import OrganKind
from . import sky
from .canopy import Canopy
from .geometry import OrganList
from .parameters import LightParameters
from .rays import SKY, SOIL
from .survey import ANGLE_CLASSES, Structure
from .transport import Budget, arriving, lighting

ZENITHS = (0, 15, 30, 45, 57.5, 75)  # degrees. At 57.5, gaps hardly depend on leaf angle.
_RING_SHARE = 1 / 8  # of the rays, for each of those


@dataclass(frozen=True, eq=False)
class Light:
    parameters: LightParameters
    organs: OrganList
    structure: Structure
    is_endless: bool
    ground_area: float  # m² of the tile, or under the envelope
    top: float  # m
    gaps: list[float]  # at the ZENITHS
    direct: Budget
    diffuse: Budget
    daylight: sky.Daylight | None
    sun_path: Budget | None  # the direct light of the whole day, if the sun rises

    def relative_absorbed(self) -> Floats:
        """(organs,) light that each m² absorbs, over that on open ground; in the day, if any."""
        absorbed = sum(share * budget.absorbed.organs for share, budget in self._sources())
        return floats(absorbed / np.maximum(self.structure.organ_area, 1e-300))

    def columns(self) -> dict[str, Floats]:
        """For each organ. Times the irradiance of open, level ground in W/m², an m² gives watts."""
        columns = {}
        for name, budget in (("direct", self.direct), ("diffuse", self.diffuse)):
            columns[f"{name}_intercepted_m2"] = budget.intercepted.organs
            columns[f"{name}_absorbed_m2"] = budget.absorbed.organs
        if self.daylight:
            sources = [(self._day_sum() * share, budget) for share, budget in self._sources()]
            columns["day_intercepted_mj"] = floats(
                sum(k * b.intercepted.organs for k, b in sources)
            )
            columns["day_absorbed_mj"] = floats(sum(k * b.absorbed.organs for k, b in sources))
        return columns | {"relative_absorbed": self.relative_absorbed()}

    def report(self) -> dict[str, Any]:
        """Data that JSON can hold."""
        direct, structure = self._shares([(1, self.direct)]), self.structure
        leaf_area = float(structure.leaf_area.sum())
        report: dict[str, Any] = {
            "gap_fraction": direct["gap_fraction"],
            "intercepted": direct["intercepted"],
            "cover": 1 - self.gaps[0],
            "endless": self.is_endless,
            "ground_area_m2": self.ground_area,
            "leaf_area_m2": leaf_area,
            "lai": leaf_area / self.ground_area,
            "direct": direct,
            "diffuse": self._shares([(1, self.diffuse)]),
        }
        if self.daylight:
            shares, incident = self._shares(self._sources()), self._day_sum()
            report["day"] = shares | {
                "hours": self.daylight.hours,
                "diffuse_share": self.daylight.diffuse_share,
                "open_ground_mj_m2": incident,
                "absorbed_mj": incident * shares["absorbed"] * shares["beam_area_m2"],
            }
        return report | {
            "gaps": [
                {"zenith_deg": zenith, "gap_fraction": gap}
                for zenith, gap in zip(ZENITHS, self.gaps, strict=True)
            ],
            "leaf_angles": [
                {"from_deg": 90 * k / ANGLE_CLASSES, "share": area / (leaf_area or 1)}
                for k, area in enumerate(structure.angle_area.tolist())
            ],
            "layers": self._layers(),
            "parameters": self.parameters.stored(),
        }

    def _sources(self) -> list[tuple[float, Budget]]:
        """Each with its share of the light: in the day, or else now."""
        diffuse = self.daylight.diffuse_share if self.daylight else self.parameters.diffuse_share
        return [(1 - diffuse, self.sun_path or self.direct), (diffuse, self.diffuse)]

    def _day_sum(self) -> float:
        """MJ/m² in the waveband."""
        radiation = self.daylight.radiation if self.daylight else 0
        return radiation * self.parameters.day.waveband_share

    def _shares(self, sources: list[tuple[float, Budget]]) -> dict[str, Any]:
        incident = sum(weight * budget.incident for weight, budget in sources)
        parts = [(weight / incident, budget) for weight, budget in sources]
        shares: dict[str, Any] = {
            "gap_fraction": float(sum(k * b.intercepted.ends[SOIL] for k, b in parts)),
            "intercepted": float(sum(k * b.intercepted.organs.sum() for k, b in parts)),
            "absorbed": float(sum(k * b.absorbed.organs.sum() for k, b in parts)),
            "absorbed_by_soil": float(sum(k * b.absorbed.ends[SOIL] for k, b in parts)),
            "reflected": float(sum(k * b.absorbed.ends[SKY] for k, b in parts)),
            "from_around": sum(k * b.from_around for k, b in parts),
            "imbalance": sum(k * (b.absorbed.total - b.from_around) for k, b in parts) - 1,
            "beam_area_m2": incident,
        }
        by_organ = floats(sum(k * b.absorbed.organs for k, b in parts))
        shares["absorbed_by_kind"] = {
            kind.name.lower(): float(by_organ[self.organs.kind == kind].sum()) for kind in OrganKind
        }
        return shares

    def _layers(self) -> list[dict[str, float | None]]:
        structure = self.structure
        edges = np.linspace(0, self.top, len(structure.leaf_area) + 1)
        inclination = structure.inclination.astype(object)
        inclination[structure.leaf_area == 0] = None
        columns = {
            "bottom_m": edges[:-1],
            "top_m": edges[1:],
            "leaf_area_m2": structure.leaf_area,
            "lai": structure.leaf_area / self.ground_area,
            "other_area_m2": structure.other_area,
            "leaf_inclination_deg": inclination,
        }
        named = {"direct": [(1.0, self.direct)], "diffuse": [(1.0, self.diffuse)]}
        for name, sources in (named | ({"day": self._sources()} if self.daylight else {})).items():
            incident = sum(k * b.incident for k, b in sources)
            intercepted = floats(sum(k * b.intercepted.layers for k, b in sources))
            absorbed = floats(sum(k * b.absorbed.layers for k, b in sources))
            columns[f"{name}_intercepted"] = intercepted / incident
            columns[f"{name}_absorbed"] = absorbed / incident
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]


def measuring(canopy: Canopy, parameters: LightParameters, heading: float = 0) -> Steps[Light]:
    """The canopy's X axis lies `heading` degrees anticlockwise from the world's."""
    optics, rays = parameters.optics, parameters.rays
    daylight = sky.daylight(parameters.day, heading) if parameters.day.date else None
    sources = {
        "sunlight": sky.sun(parameters.sun_elevation, parameters.sun_azimuth - heading),
        "skylight": sky.sky(parameters.sky),
    }
    if daylight and daylight.path:
        sources["the day"] = daylight.path
    step, budgets = 1 / (len(sources) + 0.5), {}
    for k, (name, beams) in enumerate(sources.items()):
        job = lighting(canopy, beams, optics, rays, name)
        budgets[name] = yield from within(job, k * step, (k + 1) * step)
    edges = np.linspace(len(sources) * step, 1, len(ZENITHS) + 1).tolist()
    rings = []
    for k, zenith in enumerate(ZENITHS):
        ring = arriving(canopy, sky.ring(zenith), round(rays * _RING_SHARE))
        rings.append((yield from within(ring, edges[k], edges[k + 1])))
    if not all([*(b.incident for b in budgets.values()), *(ring.total for ring in rings)]):
        raise PlantSimError(
            "no ray met these plants from some direction: they are flat and edge-on, "
            "or need more rays"
        )
    return Light(
        parameters=parameters,
        organs=canopy.organs,
        structure=canopy.structure,
        is_endless=bool(canopy.tile),
        ground_area=rings[0].total,
        top=canopy.top,
        gaps=[float(ring.ends[SOIL] / ring.total) for ring in rings],
        direct=budgets["sunlight"],
        diffuse=budgets["skylight"],
        daylight=daylight,
        sun_path=budgets.get("the day"),
    )
