"""The plant in the wind: poses of its skeleton at any times.

Each mode filters the gusts at its branch exactly, one frequency at a time. Nothing is integrated,
so nothing drifts or needs a run-up, and the motion repeats with the gusts.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...air.field import Gusts, Phasors, harmonics
from ...air.parameters import WindParameters
from ...base.arrays import Flags, Floats, Ints, Singles, floats, ints, singles
from ...base.products import product
from ...base.progress import Progress, Steps
from ...mechanics.loads import Loads, loads_of
from ...mechanics.modes import MODES, Modes, find_modes
from ...plant.plant import Plant
from ...plant.subtrees import subtree_sum
from ...plant.sums import per_branch
from .bending import Bending
from .posing import Chain, bearing, chain_of, posed

LOOP_PERIODS = 8  # of the slowest mode, in an automatic loop
LOOP_SECONDS = (10.0, 120.0)  # of an automatic loop: the eye notices a shorter one repeat
FASTEST_GUST = (4.0, 14.0)  # Hz. Quicker motion is too small to see; flutter stands for it.
# Among plants, the gusts that matter are the eddies that the plants themselves shed. These pass in
# a few main periods, and those at the main frequency are reinforced by the sway.
GUST_PERIODS, LOCK_IN = 3.0, 1.4
# Leaves give way before they add more than this to the damping of a stem, or of a side branch.
_MOST_AIR_DAMPING = (0.03, 0.12)
SWING_SHARE, _SWING_EXTRA = 0.35, 0.05  # A mode's RMS swing is at most this of its lean, plus rad.
_BATCH = 300_000  # node poses at a time: 14 MB
_STAGE = "Finding modes"


@dataclass(frozen=True, eq=False)
class Sway:
    plant: Plant
    parameters: WindParameters
    loads: Loads
    modes: Modes
    sides: list[float]  # degrees toward which the winds blow whose shelter is averaged
    bending: Bending
    gusts: Gusts
    loop_frames: int
    period: float  # s
    response: Singles  # (2·lines, branches, MODES, 3) filtered gusts, as `Gusts.clock` takes them

    @property
    def report(self) -> dict[str, Any]:
        return {
            "speed_m_s": self.parameters.wind,
            "direction_deg": self.parameters.wind_direction,
            "frequency_hz": self.modes.main_frequency,
            "damping_ratio": self.modes.main_damping,
            "loop_frames": self.loop_frames,
        }

    def poses(self, seconds: Floats, nodes: Ints) -> Iterator[Singles]:
        """Batches (times, nodes, 3, 4) of the chosen nodes' poses, less the rest pose."""
        freedom = singles(self.loads.freedom[nodes, None, None])
        for batch in self.poses_of(chain_of(self.bending), seconds, nodes):
            yield batch * freedom

    def poses_of(self, whole: Chain, seconds: Floats, chosen: Ints) -> Iterator[Singles]:
        """The same for some segments of any chain that follows the plant's branches."""
        chain, index = bearing(whole, chosen)
        branches, branch = np.unique(chain.branch, return_inverse=True)
        chain, response = chain._replace(branch=ints(branch)), self.response.take(branches, axis=1)
        batch = 4 * max(_BATCH // (4 * max(len(chain.parent), 8 * len(branches))), 1)
        for start in range(0, len(seconds), batch):
            gusts = product(self.gusts.clock(seconds[start : start + batch]), response)
            yield posed(chain, self.bending.downwind, gusts).take(index, axis=1)

    @cached_property
    def leans_all_round(self) -> dict[float, Floats]:
        """By direction: (nodes, 1) rad in the mean wind from four sides, each with its shelter."""
        given = self.plant, self.loads, self.modes, self.parameters
        sides = (self.parameters.wind_direction + 90 * side for side in range(4))
        return {side: Bending.of(*given, [side]).yields()[:, :1] for side in sides}

    def strength_at(self, speed: float) -> Floats:
        """(nodes, 1 + MODES) rad that each segment leans, and swings (RMS), in another wind."""
        wind = self.parameters.updated(wind=speed)
        bending = Bending.sheltered(
            self.plant, self.loads, self.modes, wind, self.bending.downwind, self.bending.exposure
        )
        streamlining = self.plant.material.streamlining
        _, _, swing = _gains(bending, self.modes, self.gusts, wind.felt, streamlining)
        yields = bending.yields()
        yields[:, 1:] *= swing[self.plant.skeleton.branch]
        return yields


def simulate(
    plant: Plant,
    parameters: WindParameters,
    seed: int,
    fps: float = 24.0,
    *,
    all_round: bool = False,
) -> Steps[Sway]:
    """The plant's answer to a wind of more than 0 m/s. `all_round` evens out its shelter."""
    yield Progress(_STAGE, 0.0)
    loads = loads_of(plant)
    modes = find_modes(plant, loads, parameters)
    yield Progress(_STAGE, 0.6)
    speed, direction = parameters.wind, parameters.wind_direction
    sides = [direction + 90 * side for side in range(4 if all_round else 1)]
    bending = Bending.of(plant, loads, modes, parameters, sides)

    loop_frames = parameters.loop or _automatic_loop(modes, fps)
    period = loop_frames / fps
    wanted = floats([modes.main_frequency, *modes.frequency[modes.frequency_is_measured, 0]])
    fastest = np.clip(max(2.5 * wanted[0], 1.2 * wanted.max()), *FASTEST_GUST)
    frequency = harmonics(period, wanted, fastest)
    eddy = GUST_PERIODS * speed / modes.main_frequency
    gusts = Gusts.of(frequency, speed, direction, parameters.wind_gusts, eddy, seed)
    response = _response(bending, modes, gusts, parameters.felt, plant.material.streamlining)
    return Sway(
        plant, parameters, loads, modes, sides, bending, gusts, loop_frames, period, response
    )


def _response(
    bending: Bending, modes: Modes, gusts: Gusts, speed: float, streamlining: float
) -> Singles:
    filters, strength, _ = _gains(bending, modes, gusts, speed, streamlining)
    waves = gusts.phasors(bending.subtree_load.centre[bending.skeleton.branch_start[:-1]])
    waves *= strength
    response = np.empty((2, *filters.shape, 3), np.float32)
    for mode, component in np.ndindex(MODES, 3):
        answer = filters[:, :, mode] * waves[:, component]
        response[0, :, :, mode, component] = answer.real
        response[1, :, :, mode, component] = answer.imag
    return response.reshape(-1, *response.shape[2:])


def _gains(
    bending: Bending, modes: Modes, gusts: Gusts, speed: float, streamlining: float
) -> tuple[Phasors, Singles, Floats]:
    """The modes' filters, factors (3, branches) on the gusts, and each mode's RMS swing."""
    skeleton, subtree_load, force = bending.skeleton, bending.subtree_load, bending.force
    first = skeleton.branch_start[:-1]
    borne = np.column_stack([bending.leaf_force, force * bending.speed, force * bending.exposure])
    leafiness, felt, exposure = (
        subtree_sum(skeleton.parent, borne)[first] / subtree_load.total[first, None]
    ).T
    # Drag grows as speed to this power, so a gust along the wind counts for more than one across.
    power = 2 + streamlining * leafiness
    travel = np.abs(per_branch(skeleton, bending.modal_slope * skeleton.segment_length[:, None]))
    damping = _damping_in_wind(modes, travel, power / np.maximum(felt, 1e-9), skeleton.is_stem)
    filters = _filters(gusts, modes.frequency, damping, np.sqrt(subtree_load.spread[first]) / speed)
    filters[np.abs(gusts.frequency - modes.main_frequency).argmin()] *= LOCK_IN

    # Foliage slows the mean wind more than it does the gusts.
    strength = np.tile(1 / np.sqrt(np.maximum(exposure, 0.25)), (3, 1))
    strength[0] *= power
    # These gusts are symmetric about the mean, but real drag never reverses. So the swing is held
    # to what leaves a branch leaning downwind, unless it leans very little.
    energy = product([gusts.amplitude[:, 0] ** 2 / 2], filters.real**2 + filters.imag**2)[0]
    swing = strength[0, :, None] * np.sqrt(energy)
    lean = np.abs(bending.modal_slope[skeleton.branch_start[1:] - 1])
    widest = SWING_SHARE + _SWING_EXTRA / np.maximum(lean, 1e-9)
    filters *= singles(widest / np.maximum(swing, widest))
    return filters, singles(strength), floats(np.minimum(swing, widest))


def _automatic_loop(modes: Modes, fps: float) -> int:
    """Frames in a whole number of main periods, so that the main frequency is kept exactly."""
    seconds = np.clip(LOOP_PERIODS / modes.frequency.min(), *LOOP_SECONDS)
    whole = math.ceil(seconds * modes.main_frequency - 1e-9) / modes.main_frequency
    return math.ceil(min(whole, 2 * LOOP_SECONDS[1]) * fps)


def _damping_in_wind(modes: Modes, travel: Floats, sensitivity: Floats, stem: Flags) -> Floats:
    """(branches, MODES) ratios. A branch that moves downwind meets less wind, which damps it.

    `travel` is the mean deflection at the tip (m); the load sits at about 0.7 of that.
    `sensitivity` is the relative change of drag for each m/s.
    """
    added = np.pi * modes.frequency * 0.7 * travel * sensitivity[:, None]
    added[modes.damping_is_measured] = 0
    return floats(
        modes.damping[:, None] + np.minimum(added, np.where(stem, *_MOST_AIR_DAMPING)[:, None])
    )


def _filters(gusts: Gusts, frequency: Floats, damping: Floats, crossing: Floats) -> Phasors:
    """(lines, branches, MODES) complex gains from the gust at a branch to its modes' amplitudes.

    `crossing` is the time (s) that the wind takes to cross a branch's foliage. Eddies smaller than
    that push its parts different ways, and partly cancel.
    """
    line, band = singles(gusts.frequency)[:, None, None], singles(gusts.band)[:, None, None]
    ratio, damping_ratio = line / singles(frequency), singles(damping)
    # A line that stands for a band wider than a resonance must not put all its energy on the peak.
    blunted = np.maximum(damping_ratio, np.sqrt(damping_ratio * band / (np.pi * line)))
    admittance = 1 / np.sqrt(1 + (1.5 * line * singles(crossing)[:, None]) ** 2)
    return admittance / (1 - ratio**2 + 2j * blunted * ratio)  # type: ignore[no-any-return]
