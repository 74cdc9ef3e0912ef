"""The motion tracks of Blender's own Movie Clip Editor."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import floats
from ...core.base.errors import PlantSimError
from ...core.measure.recording import Recording, Track


def read_clip(clip: Any, rate: float) -> Recording:
    """In pixels from the top left. A `rate` of 0 takes that of the clip's video."""
    tracks = [track for owner in clip.tracking.objects for track in owner.tracks]
    if not tracks:
        raise PlantSimError(f"clip {clip.name!r} has no motion tracks")
    # Without its video, a clip reports a rate that is only Blender's default.
    filmed = clip.source == "MOVIE" and Path(bpy.path.abspath(clip.filepath)).is_file()
    rate = rate or (clip.fps if filmed else 0)
    if not rate > 0:
        raise PlantSimError(f"clip {clip.name!r} has no video to tell its frame rate; give --rate")
    size = floats(clip.size) if all(clip.size) else np.ones(2)
    found = []
    for track in tracks:
        rows = floats([(m.frame, m.co[0], 1 - m.co[1], m.mute) for m in track.markers])
        places = np.where(rows[:, 3:] > 0, np.nan, rows[:, 1:3] * size)
        found.append(Track(track.name, "px" if all(clip.size) else "", rows[:, 0] / rate, places))
    return Recording(clip.name, found)


def read_blend(path: Path, rate: float) -> Recording:
    """The tracks of all clips in a .blend file."""
    data: Any = bpy.data
    if data.filepath and Path(data.filepath).resolve() == path.resolve():
        return _joined(path, list(data.movieclips), rate)
    before = {*data.movieclips, *data.libraries}
    try:
        with data.libraries.load(str(path)) as (offered, taken):
            taken.movieclips = offered.movieclips
        return _joined(path, taken.movieclips, rate)
    except OSError as error:
        raise PlantSimError(f"cannot read {path} as a Blender file") from error
    finally:
        data.batch_remove({*data.movieclips, *data.libraries} - before)


def _joined(path: Path, clips: list[Any], rate: float) -> Recording:
    tracked = [clip for clip in clips if any(owner.tracks for owner in clip.tracking.objects)]
    if not tracked:
        raise PlantSimError(f"{path.name} has no motion tracks")
    return Recording(path.name, [t for clip in tracked for t in read_clip(clip, rate).tracks])
