"""From a plant and a wind to shape keys and the curves that drive them.

The keys come in three sets, in this order: the lean, which turns with the scene's wind; the sway
that the lean leaves unexplained; and flutter. They are kept as poses of the skeleton and skinned
one at a time on demand, so that a large mesh is never held once for each key.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...air.parameters import WindParameters
from ...base.arrays import Floats, Singles, floats
from ...base.errors import PlantSimError
from ...base.indices import spread_out
from ...base.progress import Steps, within
from ...mesh.plant_mesh import PlantMesh
from ...mesh.skin import Binding, bind, skin
from ...motion.modal.sway import Sway, simulate
from ...plant.plant import Plant
from ..basis import Blend, Probes, Quality, compress, measure_error, record
from ..curves import LoopCurves
from .flutter import Flutter, flutter_of
from .leaning import fit_lean, restrained, shared_gusts
from .steering import LEAN_TERMS, Steering
from .trembling import Tremble, trembles

MOST_VERTEX_KEYS = 150_000_000  # 1.8 GB in Blender, which keeps a second copy to evaluate
LONGEST_LOOP = 900.0  # s
_SAMPLES_PER_CYCLE = 4  # of the fastest gust; cubic curves then miss it by 1%
_STRETCH = ((8.0, 20.0), (0.18, 0.5))  # allowed at these speeds (m/s), as a share of the tolerance


@dataclass(frozen=True, eq=False)
class WindBake:
    binding: Binding
    steering: Steering
    lean_shapes: Singles  # (lean keys, nodes, 3, 4)
    sway_shapes: Singles  # (sway keys, nodes, 3, 4); the first is the mean
    flutter: Flutter | None
    trembles: list[Tremble]  # keys for the instanced shapes, beside the plant's own
    gust: LoopCurves  # along and across the wind, shared by the whole plant
    sway: LoopCurves  # the weights of the sway keys after the first
    loop_frames: int
    report: dict[str, Any]

    def offsets(self) -> Iterator[Singles]:
        """(vertices, 3) m for each key in turn, from the rest mesh."""
        flutter = self.flutter
        for index, shape in enumerate([*self.lean_shapes, *self.sway_shapes]):
            offsets = skin(self.binding, shape)
            if flutter and index < len(flutter.trail):
                flutter.add_turn(offsets, flutter.trail[index])
            yield offsets
        if flutter:
            for axes in flutter.axes:
                offsets = np.zeros_like(self.binding.vertices)
                flutter.add_turn(offsets, axes)
                yield offsets

    def weights(self, seconds: Floats, speed: float, direction: float) -> Floats:
        """(times, keys) as the drivers give them, in a wind of any speed and direction."""
        gust = self.gust.at(seconds)
        # The mean corrects the lean in the baked direction, and would spoil it in the opposite one.
        mean = np.full(len(seconds), 1 - self.steering.turned(direction))
        sway = np.column_stack([mean, self.sway.at(seconds)])
        columns = [
            self.steering.lean_weights(speed, direction, gust),
            self.steering.gain(speed, direction) * sway,
        ]
        if self.flutter:
            columns.append(self.flutter.weights(seconds, self.steering.felt(speed), gust[:, 0]))
        return floats(np.hstack(columns))


def bake_wind(
    plant: Plant, mesh: PlantMesh, parameters: WindParameters, seed: int, fps: float = 24.0
) -> Steps[WindBake]:
    """Time 0 is the scene's frame 1."""
    most_keys = affordable_keys(len(mesh.vertices), parameters, fps)
    sway = yield from within(simulate(plant, parameters, seed, fps), 0, 0.2)
    flutter = flutter_of(plant, mesh, sway, parameters.flutter, seed)
    other_keys = len(LEAN_TERMS) + (len(flutter.axes) if flutter else 0)

    binding = bind(plant.skeleton, mesh.vertices, mesh.place)
    samples = max(math.ceil(_SAMPLES_PER_CYCLE * sway.gusts.frequency[-1] * sway.period), 16)
    times = floats(np.arange(samples) * sway.period / samples)
    probes = Probes.among(plant.skeleton, binding.above)
    probed = yield from within(record(sway.poses, times, plant.skeleton, probes), 0.25, 0.4)

    steering, lean_shapes = yield from within(fit_lean(sway, probes), 0.4, 0.5)
    gust = shared_gusts(steering, lean_shapes, probed)
    lean = Blend(lean_shapes, steering.lean_weights(steering.speed, steering.direction, gust))
    error = parameters.wind_tolerance
    quality = Quality(error, error * np.interp(parameters.wind, *_STRETCH), most_keys - other_keys)
    rest = yield from within(compress(probed, quality, lean), 0.5, 0.95)
    steering = restrained(steering, lean_shapes, gust, rest, probes)

    bake = WindBake(
        binding=binding,
        steering=steering,
        lean_shapes=lean_shapes,
        sway_shapes=rest.shapes,
        flutter=flutter,
        trembles=trembles(plant.shapes, parameters.flutter, sway.period, seed),
        gust=LoopCurves.through(gust, sway.period),
        sway=LoopCurves.through(rest.weights[:, 1:], sway.period),
        loop_frames=sway.loop_frames,
        report=sway.report | {"keys": other_keys + len(rest.shapes)},
    )
    # Halfway between samples lie times that no fit has seen.
    bake.report["error"] = _error(bake, sway, (times + times[1] / 2)[spread_out(samples, 48)])
    return bake


def affordable_keys(vertices: int, parameters: WindParameters, fps: float) -> int:
    """The most keys that a bake may make, or an error if there can be none."""
    if parameters.wind <= 0:
        raise PlantSimError("there is no wind to bake: its speed is 0")
    if not vertices:
        raise PlantSimError("the plant has no vertices for the wind to move")
    if not 0 < fps < math.inf:
        raise PlantSimError(f"the frame rate must be positive, not {fps}")
    if parameters.loop > LONGEST_LOOP * fps:
        raise PlantSimError(
            f"loop must be at most {int(LONGEST_LOOP * fps):,} frames at {fps:g} frames a second"
        )
    affordable = MOST_VERTEX_KEYS // vertices
    if affordable < WindParameters.specs()["wind_keys"].limits[0]:
        raise PlantSimError(
            f"{vertices:,} vertices are too many to bake wind for; use fewer, or a wind of 0"
        )
    return min(parameters.wind_keys, affordable) - 1  # Blender counts the basis too.


def _error(bake: WindBake, sway: Sway, times: Floats) -> float:
    weights = bake.weights(times, bake.steering.speed, bake.steering.direction)
    lean, rest, _ = np.split(weights, np.cumsum([len(LEAN_TERMS), len(bake.sway_shapes)]), axis=1)
    blends = [Blend(bake.lean_shapes, lean), Blend(bake.sway_shapes, rest)]
    return measure_error(sway.poses, times, blends, bake.binding)
