"""Back-projecting markers into space, with depth frames that show the same view."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, Singles, floats
from ..base.errors import PlantSimError
from .blobs import Blobs
from .parameters import SwayParameters

KINECT_RATE = 30.0  # frames a second
_KINECT_FOCAL = {(512, 424): 365.0}  # px, nominal: 70° across
_SAME_SURFACE = 0.03  # of the depth


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole, in pixels of the depth frames."""

    size: Floats
    focal: Floats
    centre: Floats
    unit: float  # m in a step of depth

    @classmethod
    def of(
        cls, parameters: SwayParameters, depth_shape: tuple[int, ...], film_size: tuple[int, int]
    ) -> Camera:
        height, width = depth_shape
        if abs(width / height * film_size[1] / film_size[0] - 1) > 0.02:
            raise PlantSimError(
                f"the depth frames are {width} × {height} but the colour frames {film_size[0]} × "
                f"{film_size[1]}; register them to one view first"
            )
        focal = parameters.focal_x or _KINECT_FOCAL.get((width, height))
        if not focal:
            raise PlantSimError(f"depth frames of {width} × {height} need the camera's --focal-x")
        centre = parameters.centre_x or (width - 1) / 2, parameters.centre_y or (height - 1) / 2
        focals = focal, parameters.focal_y or focal
        return cls(
            floats((width, height)), floats(focals), floats(centre), parameters.depth_unit / 1e3
        )

    def back_project(self, share: Floats, depth: Floats) -> Floats:
        """(points, 3) m right, down and away, from places as shares of the frame (points, 2)."""
        slope = (share * self.size - 0.5 - self.centre) / self.focal
        return floats(np.c_[slope, np.ones(len(slope))] * depth[:, None] * self.unit)


def depths_at(frame: Singles, blobs: Blobs, shape: Floats) -> Floats:
    """(blobs,) the depth of each, or NaN. They were found in a picture of `shape` (width, height).

    The sensor writes 0 where it saw nothing, and the background or a blend around a marker's rim.
    So only the middle is read, and there only what lies near the median.
    """
    scale = floats(frame.shape[::-1]) / shape
    depths = np.full(len(blobs.area), np.nan)
    for index, (centre, area) in enumerate(zip(blobs.centre, blobs.area, strict=True)):
        column, row = ((centre + 0.5) * scale).astype(int)
        reach = round(0.3 * float(np.sqrt(area) * scale[0]))
        patch = frame[
            max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1
        ]
        if (known := np.sort(patch[patch > 0])).size:
            middle = known[(len(known) - 1) // 2]
            depths[index] = known[np.abs(known - middle) <= _SAME_SURFACE * middle].mean()
    return depths
