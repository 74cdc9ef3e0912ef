"""Plants that are ready for rays, standing alone or repeated without end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..base.arrays import Floats
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps, within
from .geometry import Member, OrganList, joined
from .hierarchy import Hierarchy, building, require_size
from .rays import Hits, first_hits
from .survey import AXES, ENVELOPE, Structure, reach, surveying

LEAST_TILE = 0.01  # m
_CLEARANCE = 4e-6  # Of the canopy's size: some sixty float32 roundings.


@dataclass(frozen=True, eq=False)
class Canopy:
    hierarchy: Hierarchy
    organs: OrganList
    structure: Structure
    tile: tuple[float, float] | None  # m along X and Y from the origin, if it repeats
    reach: Floats  # m to each plane of its ENVELOPE; only to the AXES if it repeats

    @property
    def top(self) -> float:
        """m"""
        return float(self.reach[2])

    @property
    def clearance(self) -> float:
        """m from a surface at which a ray must start, so as not to meet it by rounding."""
        return _CLEARANCE * float(max(self.top, *(self.tile or abs(self.reach[: len(AXES)]))))

    def first_hits(self, origins: Floats, directions: Floats) -> Hits:
        top = self.top + 2 * self.clearance
        return first_hits(self.hierarchy, self.tile, top, origins, directions)


def preparing(
    members: Sequence[Member], tile: tuple[float, float] | None, layers: int
) -> Steps[Canopy]:
    """Each member must have a triangle of its own."""
    require_size(sum(len(member.triangles) + len(member.shoots.organ) for member in members))
    if tile and min(tile) < LEAST_TILE:
        raise PlantSimError(f"plants must repeat at {LEAST_TILE:g} m or more")
    yield Progress("Boxing the canopy", 0)
    geometry, organs = joined(members)
    farthest = reach(geometry, AXES if tile else ENVELOPE)
    if farthest[2] <= 0:
        raise PlantSimError("nothing of these plants is above the ground")
    hierarchy = yield from within(building(geometry, tile), 0.1, 0.8)
    survey = surveying(geometry, len(organs.organ_id), float(farthest[2]), layers)
    return Canopy(hierarchy, organs, (yield from within(survey, 0.8, 1)), tile, farthest)
