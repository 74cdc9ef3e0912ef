"""Where an event goes unless the user says: at a plant, and at its size, ready to simulate."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...core.base.arrays import Floats, floats
from ...core.base.errors import PlantSimError
from ...core.base.progress import finish
from ..blender import current, meshes, sampling
from . import events

STUMP = 0.04  # of a plant's height
_HOLD = 36  # frames
_NEARBY, _SLAB = 0.1, 0.005  # of a plant's height: where stems are looked for, and a ring of one
_STOUT = 0.4  # of the thickest wood's radius, from which other wood is a stem too


class Figure(NamedTuple):
    """A plant's vertices in the world, in metres."""

    points: Floats
    girth: Floats  # of the wood at each point; 0 throughout a plant without bark
    foot: Floats
    height: float

    @classmethod
    def of(cls, plant: Any) -> Figure:
        """Without a plant, a post of a tree's height at the 3D cursor."""
        if plant is None:
            foot = np.array(current.scene().cursor.location) * current.metres()
            points = foot + np.outer(np.linspace(0, 10, 51), (0, 0, 1))
        else:
            matrix = finish(sampling.placements([plant]))[0]
            foot = floats(matrix[:3, 3])
            points = np.r_[[foot], meshes.positions(plant.data, matrix)]
        girth = np.zeros(len(points))
        if plant is not None and "girth" in plant.data.attributes:
            girth[1:] = meshes.read(plant.data, "girth")
        return cls(points, girth, foot, max(float(points[:, 2].max() - foot[2]), 0.01))

    def at(self, share: float) -> Floats:
        """The plant's middle at the height below which this share of its vertices lie."""
        return floats(
            [*np.median(self.points[:, :2], axis=0), np.quantile(self.points[:, 2], share)]
        )

    def nearest(self, point: Floats) -> Floats:
        return floats(self.points[np.linalg.norm(self.points - point, axis=1).argmin()])


def add_cut(figure: Figure, height: float, direction: float = 0.0, **parameters: Any) -> Any:
    """A level blade through the plant's stems at this height above its foot."""
    if not 0 < height < figure.height:
        raise PlantSimError(
            f"the cut must be between 0 and the plant's height of {figure.height:.3g} m, "
            f"not {height:g}"
        )
    rise = figure.points[:, 2] - figure.foot[2] - height
    nearby = np.abs(rise) <= np.abs(rise).min() + _NEARBY * figure.height
    stout = nearby & (figure.girth >= _STOUT * figure.girth[nearby].max())
    # A stem may lean, and have no vertices at this height: take those next below and above.
    gaps = [np.where(stout & side, np.abs(rise), np.inf) for side in (rise < 0, rise >= 0)]
    closest = [np.isfinite(gap) & (gap <= gap.min() + _SLAB * figure.height) for gap in gaps]
    near = figure.points[closest[0] | closest[1], :2]
    middle = (near.min(axis=0) + near.max(axis=0)) / 2
    radius = 1.2 * np.linalg.norm(near - middle, axis=1).max() + _SLAB * figure.height
    return events.add_cut(
        _in_units([*middle, figure.foot[2] + height]),
        radius=radius,
        direction=direction,
        **parameters,
    )


def add_near(kind: str, figure: Figure, frame: int) -> Any:
    size = figure.height
    if kind == "cut":
        return add_cut(figure, STUMP * size, frame=frame)
    if kind == "tug":
        hold = figure.nearest(figure.at(0.75))
        to = hold + size * floats([0.15, 0, -0.03])
        return events.add_tug(
            _in_units(hold),
            _in_units(to),
            radius=0.08 * size,
            start_frame=frame,
            end_frame=frame + _HOLD,
        )
    if kind == "ignition":
        low = figure.nearest(figure.at(0.12) - (0.15 * size, 0, 0))
        return events.add_ignition(_in_units(low), radius=0.08 * size, frame=frame)
    if kind == "rain":
        above = figure.foot + size * floats([0, 0, 1.1])
        last = max(current.scene().frame_end, frame)
        return events.add_rain(_in_units(above), start_frame=frame, end_frame=last)
    start = figure.foot + size * floats([-0.7, -0.2, 0.15])
    speed = min(5.5 * size**0.5, 200)  # m/s, which carries about three times as far as the plant
    radius = min(max(0.02 * size, 0.005), 5)
    target = figure.nearest(figure.at(0.3))
    return events.add_debris(
        _in_units(start), _in_units(target), frame=frame, speed=speed, radius=radius
    )


def _in_units(point: Any) -> list[float]:
    return [float(each) / current.metres() for each in point]
