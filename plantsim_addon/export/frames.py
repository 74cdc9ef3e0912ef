"""The frames that an export covers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.base.errors import PlantSimError
from ..blender import current
from ..plant import records

LONGEST_CLIP = 25_000  # frames


def shot_frames(plants: Sequence[Any] = ()) -> range:
    """The scene's frames and the one before, extended to whole loops of the longest wind."""
    scene = current.scene()
    length = scene.frame_end - scene.frame_start + 1
    reports = [records.report_of(plant) for plant in plants]
    loop = max((report["wind"]["loop_frames"] for report in reports if "wind" in report), default=1)
    length = -(-length // loop) * loop
    if length > LONGEST_CLIP:
        raise PlantSimError(
            f"{length:,} frames are too many to sample; shorten the scene to {LONGEST_CLIP:,}"
        )
    return range(scene.frame_start - 1, scene.frame_start + length)
