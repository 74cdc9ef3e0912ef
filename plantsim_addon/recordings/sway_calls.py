"""The calls of `api` that measure sway, and give it to a plant."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import bpy

from ...core.base.files import require_apart
from ...core.base.progress import Watch, finish
from ...core.measure.parameters import SwayParameters
from . import jobs, pictures


def measure_sway(
    recording: str | Path | bpy.types.MovieClip,
    *,
    depth: str | Path | None = None,
    plot: str | Path | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Find frequency and damping in a video, an image sequence, a table or a clip's tracks.

    Returns the report. Its `frequency_hz` is None if there is no usable peak, and `note` says why.
    `depth` names the depth frames of a film, and `plot` a .png to draw trace and spectrum in.
    """
    chosen = SwayParameters().updated(**parameters)
    if plot is not None:
        read = (Path(each) for each in (recording, depth) if isinstance(each, str | Path))
        require_apart([Path(plot)], read)
    measured = finish(jobs.measuring(recording, depth, chosen), progress)
    if plot is not None:
        pictures.write_plot(measured, Path(plot).absolute())
    return measured.report()


def apply_sway(
    plant: bpy.types.Object,
    frequency: float | None,
    damping: float | None = None,
    *,
    branches: Iterable[int] | Literal["selected"] | None = None,
    progress: Watch = None,
) -> None:
    """Give a plant a measured frequency (Hz) and damping ratio, and rebake any wind that it has.

    With `branches`, only those get them: `organ_id`s, or "selected" for those with selected faces.
    """
    finish(jobs.applying(plant, frequency or 0, damping or 0, branches), progress)
