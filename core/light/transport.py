"""Where the light of one source goes in a canopy, by following rays until they are absorbed."""

from __future__ import annotations

from typing import NamedTuple

from ..base.progress import Progress, Steps
from ..base.randomness import key
from .canopy import Canopy
from .parameters import Optics
from .photons import Photons, Tally, add_hits, from_open_soil, launched, scattered
from .sky import Beams, sky

MOST_BOUNCES = 1000  # Only surfaces that absorb nothing get this far. The balance shows the loss.


class Budget(NamedTuple):
    """Power in m² of open, level ground."""

    intercepted: Tally  # where the source's light first arrives
    absorbed: Tally  # where it ends, after any scattering
    from_around: float  # what the open soil around plants that stand alone reflects into them

    @property
    def incident(self) -> float:
        """The tile's area, or that of the envelope's shadow."""
        return self.intercepted.total


def arriving(canopy: Canopy, beams: Beams, rays: int) -> Steps[Tally]:
    """Where the beams first arrive, with no scattering."""
    tally = Tally.empty(canopy)
    for done, photons in launched(canopy, beams, rays, key(0, "gaps")):
        yield Progress("Finding gaps", done)
        add_hits(canopy, photons, canopy.first_hits(photons.origin, photons.direction), tally)
    return tally


def lighting(canopy: Canopy, beams: Beams, optics: Optics, rays: int, name: str) -> Steps[Budget]:
    """Sources of different names get independent random numbers."""
    stage, intercepted, absorbed = f"Tracing {name}", Tally.empty(canopy), Tally.empty(canopy)
    for done, photons in launched(canopy, beams, rays, key(0, name)):
        progress = Progress(stage, 0.9 * done)
        yield from _absorbing(
            canopy, photons, optics, f"{name}/{done}", progress, absorbed, intercepted
        )

    from_around = 0.0
    if canopy.tile is None and optics.soil_reflectance:
        falling = sky("uniform")
        glow = Beams(-falling.direction, optics.soil_reflectance * falling.share)
        count = round(rays * optics.soil_reflectance)
        for done, rising in launched(canopy, glow, count, key(0, f"{name}/soil")):
            photons = from_open_soil(canopy, rising, beams, key(0, f"{name}/soil/{done}"))
            from_around += float(photons.power.sum())
            progress = Progress(stage, 0.9 + 0.1 * done)
            yield from _absorbing(
                canopy, photons, optics, f"{name}/risen/{done}", progress, absorbed
            )
    return Budget(intercepted, absorbed, from_around)


def _absorbing(
    canopy: Canopy,
    photons: Photons,
    optics: Optics,
    purpose: str,
    progress: Progress,
    absorbed: Tally,
    intercepted: Tally | None = None,
) -> Steps[None]:
    for bounce in range(MOST_BOUNCES):
        if not len(photons.power):
            return
        yield progress
        hits = canopy.first_hits(photons.origin, photons.direction)
        if intercepted and not bounce:
            add_hits(canopy, photons, hits, intercepted)
        photons = scattered(canopy, photons, hits, optics, key(bounce, purpose), absorbed)
