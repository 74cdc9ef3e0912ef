"""Sway for the prototypes of a stand: about the rest pose, and the same for any wind direction.

Instances share their keys and face every way, so the stand adds lean and gusts itself. What is left
must fit a dozen keys, and so few principal components would hold only the limbs. Instead the
spectrum of each mode is gathered into a few tones, with phases of its own. A cosine key and a sine
key then play each tone for the whole plant, and the upper tones carry flutter as well.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...air.field import in_loop
from ...air.parameters import WindParameters
from ...base import randomness
from ...base.arrays import Floats, Singles, floats, ints, singles
from ...base.errors import PlantSimError
from ...base.progress import Steps
from ...mesh.plant_mesh import PlantMesh
from ...mesh.skin import Binding, bind, skin
from ...motion.modal.posing import poser, steady_pose
from ...motion.modal.sway import Sway, simulate
from ...plant.plant import Plant
from ..basis import Probes
from .baking import affordable_keys
from .flutter import HALF_SPEED, Flutter, flutter_of, waves_at

_SLOWEST_TONE = 0.75  # times the main frequency. Anything slower is a gust, which the stand adds.
_LONE_STEM, _CROP_STEM = 0.35, 0.6  # of a stem's own sway is kept; the stand adds the rest
_WIDEST_SWING = 0.42  # rad that 99 segments in 100 stay under at any speed
_LEVELLING = (0.2, 0.8)  # The gain tops out between 5 and 1.25.


@dataclass(frozen=True, eq=False)
class BranchMotion:
    binding: Binding
    shapes: Singles  # (2·tones, nodes, 3, 4), the cosine's and then the sine's for each
    frequency: Floats  # (tones,) Hz, harmonics of the loop
    flutter: Flutter | None
    speed: float  # m/s, as baked
    power: float  # of the speed, to which drag grows
    levelling: float  # Drag d, in units of the baked one, gives a gain of d / (1 + this·(d - 1)).
    lean: float  # m downwind for each m of height, at the baked speed
    loop_frames: int
    report: dict[str, Any]
    trembles: tuple[()] = ()  # From a stand's distance no single leaf shows.

    def offsets(self) -> Iterator[Singles]:
        """(vertices, 3) m for each key in turn, from the rest mesh."""
        size = self.speed / (self.speed + HALF_SPEED)
        for from_end, shape in enumerate(self.shapes, -len(self.shapes)):
            offsets = skin(self.binding, shape)
            if self.flutter and -from_end <= len(self.flutter.axes):
                # These tones are too quick for long shoots to follow far.
                turn = size * self.flutter.tempo * self.flutter.axes[from_end]
                self.flutter.add_turn(offsets, turn)
            yield offsets

    def weights(self, seconds: Floats, speed: float) -> Floats:
        """(times, keys) as the drivers give them."""
        drag = (max(speed, 0) / self.speed) ** self.power
        return floats(drag / (1 + self.levelling * (drag - 1)) * waves_at(seconds, self.frequency))


def bake_branch_motion(
    plant: Plant,
    mesh: PlantMesh,
    parameters: WindParameters,
    seed: int,
    fps: float = 24.0,
    keys: int = 12,
) -> Steps[BranchMotion]:
    """At most `keys` keys."""
    if keys < 2:
        raise PlantSimError(f"branch motion needs at least 2 keys, not {keys}")
    skeleton = plant.skeleton
    keys = min(keys, affordable_keys(len(mesh.vertices), parameters, fps))
    sway = yield from simulate(plant, parameters, seed, fps, all_round=True)
    frequency, gusts = _tones(sway, keys // 2, seed)
    nodes = ints(np.arange(len(skeleton)))
    _, posed = poser(sway.bending, 1.0, nodes, leaning=False)
    shapes = (posed(gusts) - posed(-gusts)) / 2

    binding = bind(skeleton, mesh.vertices, mesh.place)
    probes = Probes.among(skeleton, binding.above)
    swing = np.sqrt((probes.read(shapes[:, probes.nodes])[:, 1] ** 2).sum(axis=(0, 2)))
    bending, lean = sway.bending, _shear(sway)
    return BranchMotion(
        binding=binding,
        shapes=singles(shapes),
        frequency=frequency,
        flutter=flutter_of(plant, mesh, sway, parameters.flutter, seed),
        speed=parameters.wind,
        power=2 + plant.material.streamlining * bending.leaf_share,
        levelling=float(np.clip(np.quantile(swing, 0.99) / _WIDEST_SWING, *_LEVELLING)),
        lean=lean,
        loop_frames=sway.loop_frames,
        report=sway.report | {"keys": len(shapes), "lean": lean},
    )


def _tones(sway: Sway, count: int, seed: int) -> tuple[Floats, Singles]:
    """Frequencies, and gusts (2·tones, branches, modes, 3) that keep each mode's energy."""
    lines, main = sway.gusts.frequency, sway.modes.main_frequency
    wanted = np.geomspace(min(_SLOWEST_TONE * main, lines[-1]), lines[-1], count)
    frequency = np.unique(in_loop(wanted, sway.period))
    tone = np.abs(np.log(lines[:, None] / frequency)).argmin(axis=1)
    tone[lines < _SLOWEST_TONE * frequency[0]] = -1
    real, imaginary = np.split(sway.response, 2)
    power = real**2 + imaginary**2
    energy = np.stack([power[tone == each].sum(axis=0) for each in range(len(frequency))])
    energy[..., :2] = energy[..., :2].mean(axis=-1, keepdims=True)

    stems = sway.plant.skeleton.is_stem
    energy[:, stems, 0] *= (_LONE_STEM if stems.sum() == 1 else _CROP_STEM) ** 2
    phase = 2 * np.pi * randomness.uniform(seed, "tones", *np.indices(energy.shape, sparse=True))
    gusts = np.sqrt(energy)[:, None] * np.stack([np.cos(phase), np.sin(phase)], axis=1)
    return floats(frequency), singles(gusts.reshape(-1, *energy.shape[1:]))


def _shear(sway: Sway) -> float:
    """The least-squares slope of the mean lean against height, weighted by drag."""
    bending, position = sway.bending, sway.plant.skeleton.position
    pose = steady_pose(bending, 1.0, ints(np.arange(len(position))))[0]
    travel = np.einsum("nij,nj->ni", pose[:, :, :3], position) + pose[:, :, 3]
    downwind = travel @ bending.downwind
    height = position[:, 2] - position[:, 2].min()
    weight = bending.force * height
    return float(weight @ downwind / max(weight @ height, 1e-300))
