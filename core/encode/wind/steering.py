"""The law by which a baked plant follows a wind of another speed or direction.

Keys for every direction and speed of the full motion would number hundreds. But the steady lean is
a smooth function of one horizontal vector, the drag, and ten keys hold it. The part of the sway
that the whole plant shares is a wobble of that vector, and so turns with the wind too. The rest of
the sway only grows and shrinks.

plantsim_addon/wind/formulas.py writes this same law as driver expressions.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...air.field import heading
from ...base.arrays import Floats, floats

# Each key's weight is a product of these. (x, y) is the lean, which grows with drag as the limbs'
# does and is at most 1 long. (u, v) points the same way but levels off early, as twigs do. The
# squares draw tips in as they swing out.
LEAN_TERMS = ("u", "v", "x", "y", "uu", "uv", "vv", "xx", "xy", "yy")
EARLINESS = 6.0  # (u, v) is half-way at a lean of 1 / (2 + this)
TOP_SPEED = 30.0  # m/s up to which the plant follows the wind, unless it was baked for more


@dataclass(frozen=True, eq=False)
class Steering:
    speed: float  # m/s, as baked
    direction: float  # degrees, as baked
    streamlining: float  # V of the whole plant
    onset: float  # m/s of the scene's wind at which streamlining sets in
    pliancy: float  # Drag d, in units of the baked one, gives a lean of d / (1 + pliancy·d) ...
    full_lean: float  # ... over this.
    knots: Floats  # (n,) m/s, from 0 to the top speed
    restraint: Floats  # (2, n) divides the unturned keys, with the wind as baked and reversed
    storm_swell: float = 1.0  # the factor on the shared gusts, far above the baked speed

    def felt(self, speed: float) -> float:
        return min(max(speed, 0), float(self.knots[-1]))

    def drag(self, speed: float) -> float:
        """As a multiple of the baked drag."""
        now, baked = self.felt(speed) ** 2, self.speed**2
        folding = ((now + self.onset**2) / (baked + self.onset**2)) ** (self.streamlining / 2)
        return float(now / baked * folding)

    def weights_at(self, drag: Floats) -> Floats:
        """(n, lean keys) under horizontal drag vectors (n, 2)."""
        size = np.hypot(*drag.T)
        lean = drag.T / np.maximum((1 + self.pliancy * size) * self.full_lean, size)
        early = lean * (1 + EARLINESS) / (1 + EARLINESS * np.hypot(*lean))
        factors = dict(zip("xyuv", [*lean, *early], strict=True))
        return floats([np.prod([factors[f] for f in term], axis=0) for term in LEAN_TERMS]).T

    def lean_weights(self, speed: float, direction: float, gust: Floats) -> Floats:
        """(n, lean keys), given the shared gusts (n, 2) along and across the wind."""
        swell = self.storm_swell + (1 - self.storm_swell) / max(self.growth(speed), 1)
        felt = (swell * gust + np.array([1, 0])) @ heading(direction)[:2, :2]
        return self.weights_at(self.drag(speed) * felt)

    def growth(self, speed: float) -> float:
        """The lean as a multiple of the baked one."""
        drag = self.drag(speed)
        return drag * (1 + self.pliancy) / (1 + self.pliancy * drag)

    def turned(self, direction: float) -> float:
        """0 for the baked direction, 1 for its opposite."""
        return float(abs(np.sin(np.radians(direction - self.direction) / 2)))

    def gain(self, speed: float, direction: float) -> float:
        """The factor on the keys that do not turn: 0 in a calm and 1 as baked."""
        ahead, behind = (np.interp(speed, self.knots, curve) for curve in self.restraint)
        return float(self.growth(speed) / (ahead + self.turned(direction) * (behind - ahead)))
