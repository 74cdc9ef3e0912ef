"""The shoots of a plot at one thermal time: where they stand, and when they start and stop.

One measured curve, growing tillers per plant against time, gives both births and deaths. Each
plant draws a vigour v in [0, 1), and its tiller number k lives while the curve is above k - v. So
the youngest tillers die first, as in the field, and the plot's mean follows the curve.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base import randomness
from ...base.arrays import Flags, Floats, Ints, floats, ints
from ...base.errors import PlantSimError
from .cultivar import Cultivar, thermal_time_of
from .parameters import MOST_SHOOTS_PER_PLANT, WheatParameters

MOST_SHOOTS = 20_000
CROWN_HEIGHT = 0.02  # m. The shoots of a plant have parted by this height.
DYING_TIME = 230.0  # °Cd from a tiller's last growth until it is dead
_DECAY_TIME = 330.0  # °Cd from its last growth until nothing of it stands
_DENSITY_EXPONENT = 1 / 3  # Ears per plant go as density to the minus this power.
_LATE_TILLER_GAP = 20.0  # °Cd between tillers beyond those that the curve has
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_MOST_STRAY, _RAGGED_LEAN = (0.1, 0.035), 0.7  # m each way, and rad of a main stem, if most ragged
_MOST_LEAN = np.radians(60)


@dataclass(frozen=True)
class RandomDraws:
    """Random draws for shoots or organs, each from its own stable key."""

    seed: int
    keys: NDArray[np.int64]
    variation: float

    def __getitem__(self, rows: Any) -> RandomDraws:
        return RandomDraws(self.seed, self.keys[rows], self.variation)

    def split(self, count: int) -> RandomDraws:
        """One more axis, with `count` keys for each present one. At most 1,024."""
        return RandomDraws(
            self.seed, self.keys[..., None] * 1024 + np.arange(count), self.variation
        )

    def uniform(self, purpose: str) -> Floats:
        """In [0, 1), whatever the variation."""
        return randomness.uniform(self.seed, purpose, self.keys)

    def around(self, purpose: str, deviation: ArrayLike) -> Floats:
        """Normal about 0."""
        draws = randomness.normal(self.seed, purpose, self.keys)
        return floats(draws * self.variation * floats(deviation))

    def factor(self, purpose: str, deviation: float) -> Floats:
        """Positive, about 1."""
        return floats(np.exp(self.around(purpose, deviation)))

    def quantile(self, purpose: str) -> Floats:
        """Uniform in [0, 1] at natural variation, and the median at none."""
        return floats(np.clip(0.5 + self.variation * (self.uniform(purpose) - 0.5), 0, 1))


@dataclass(frozen=True, eq=False)
class Shoots:
    """One row for each shoot, plant by plant."""

    time: float  # °Cd since emergence
    chance: RandomDraws
    plant: Ints
    order: Ints  # 0 for the main stem, then tillers as they appear
    root: Floats  # (shoots, 3) m
    heading: Floats  # rad, the azimuth towards which it leans
    lean: Floats  # rad from the vertical, at the crown
    size: Floats  # multiplies its organs' lengths
    birth: Floats  # °Cd
    flag_time: Floats  # °Cd at which its last collar would show
    stop: Floats  # °Cd at which it stops growing to die; infinite if it will bear an ear

    def __len__(self) -> int:
        return len(self.plant)

    @property
    def fertile(self) -> Flags:
        return np.isinf(self.stop)


def sow(parameters: WheatParameters, cultivar: Cultivar, seed: int) -> Shoots:
    time = thermal_time_of(parameters, cultivar)
    _check_shoot_count(parameters.rows * parameters.columns * max(parameters.tillers, 1))
    row, column = np.divmod(
        np.arange(parameters.rows * parameters.columns, dtype=np.int64), parameters.columns
    )
    plants = RandomDraws(seed, row * 1024 + column, parameters.variation)
    birth, stop = _lifespans(parameters, cultivar, _vigour(seed, row, column))
    plant, order = np.nonzero((birth < time) & (time < stop + _DECAY_TIME))
    _check_shoot_count(len(plant))
    chance = plants.split(MOST_SHOOTS_PER_PLANT)[plant, order]

    gaps = floats([parameters.spacing, parameters.between_rows])
    grid = np.stack([column - (parameters.columns - 1) / 2, row - (parameters.rows - 1) / 2], 1)
    scatter = np.stack([plants.around("sown x", 1), plants.around("sown y", 1)], axis=1)
    crown = grid * gaps + scatter * np.minimum(0.07 * gaps, 0.01)
    # A drill drops its seed unevenly. No plant goes so far that it could meet the next.
    strayed = np.stack([plants.quantile(f"drilled {axis}") - 0.5 for axis in "xy"], axis=1)
    crown += parameters.raggedness * strayed * np.minimum(0.6 * gaps, _MOST_STRAY)
    heading = 2 * np.pi * plants.uniform("facing")[plant] + _GOLDEN_ANGLE * order
    heading += chance.around("heading", 0.1)
    # Outer tillers lean more, so that the shoots of a plant fan out and never converge.
    spread = np.minimum(0.8 * order**0.3, 1.5) * chance.factor("lean", 0.1)
    lean = np.minimum(np.radians(parameters.tiller_lean) * spread, _MOST_LEAN)
    lean += parameters.raggedness * _RAGGED_LEAN * chance.quantile("ragged lean") * (order == 0)
    apart = cultivar.measured[0].sheath_width.max() * (np.sqrt(order) + 0.5 * (order > 0))
    offset = np.maximum(apart - 0.6 * CROWN_HEIGHT * np.tan(lean), 0.4 * apart)
    root = np.zeros((len(plant), 3))
    root[:, :2] = crown[plant] + offset[:, None] * np.stack([np.cos(heading), np.sin(heading)], 1)

    delay = plants.around("earliness", 12)[plant] + chance.around("lateness", 8)
    return Shoots(
        time=time,
        chance=chance,
        plant=ints(plant),
        order=ints(order),
        root=root,
        heading=heading,
        lean=lean,
        size=plants.factor("plant size", 0.03)[plant] * chance.factor("shoot size", 0.03),
        birth=birth[plant, order],
        flag_time=cultivar.flag_time + (delay + 8 * np.sqrt(order)) * cultivar.flag_time / 1089,
        stop=stop[plant, order],
    )


def _check_shoot_count(shoots: int) -> None:
    if shoots > MOST_SHOOTS:
        raise PlantSimError(
            f"this plot would have at least {shoots:,} shoots and the limit is {MOST_SHOOTS:,}; "
            "use fewer rows, columns or tillers"
        )


def _vigour(seed: int, row: ArrayLike, column: ArrayLike) -> Floats:
    """Evenly spread over [0, 1) in any patch, so that even a small plot has the right mean."""
    start = randomness.uniform(seed, "vigour", 0)
    return floats((start + 0.7548776662 * floats(column) + 0.5698402910 * floats(row)) % 1)


def _lifespans(
    parameters: WheatParameters, cultivar: Cultivar, vigour: Floats
) -> tuple[Floats, Floats]:
    """When each possible shoot appears and stops, (plants, orders); infinite for never."""
    share, count = cultivar.tillering.T
    times, peak = share * cultivar.flag_time, int(count.argmax())
    order = np.arange(parameters.tillers or MOST_SHOOTS_PER_PLANT)
    level = order - vigour[:, None]
    birth = np.interp(level, count[: peak + 1], times[: peak + 1])
    stop = np.full(level.shape, np.inf)
    if parameters.tillers:
        late = times[peak - 1] + _LATE_TILLER_GAP * (level - count[peak - 1])
        birth = np.minimum(np.where(level > count[peak - 1], late, birth), 0.7 * cultivar.flag_time)
    else:
        density_factor = (cultivar.trial_density / parameters.plant_density) ** _DENSITY_EXPONENT
        survivors = max((1 + count[-1]) * density_factor - 1, 0)
        birth[level > count[peak]] = np.inf
        abortive = level > survivors
        stop[abortive] = np.interp(-level[abortive], -count[peak:], times[peak:])
    birth[:, 0] = 0
    return floats(birth), stop
