"""Values for each frame, as keyframes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.base.arrays import Floats, floats, singles
from . import versions
from .nodes import Graph, Value

_LINEAR = 1  # the value of Blender's enumeration, for bulk writes


def keyframe(owner: Any, path: str, index: int, first_frame: int, values: Floats) -> None:
    """A key on each frame, except inside a run of equal values."""
    values = floats(singles(values))
    needed = np.r_[True, (values[1:-1] != values[:-2]) | (values[1:-1] != values[2:]), True]
    frames = np.flatnonzero(needed[: len(values)])
    set_keys(versions.new_curve(owner, path, index), first_frame + frames, values[frames])


def set_keys(curve: Any, frames: ArrayLike, values: Floats) -> None:
    """Replace a curve's keys by these, joined by straight lines."""
    points = curve.keyframe_points
    points.clear()
    points.add(len(values))
    points.foreach_set("co", singles(np.c_[frames, values]).ravel())
    points.foreach_set("interpolation", np.full(len(values), _LINEAR, np.int32))
    curve.update()


def keyframe_vector(owner: Any, path: str, first_frame: int, track: Floats) -> None:
    """`track` is (frames, components)."""
    setattr(owner, path, track[0])
    for index, values in enumerate(track.T):
        keyframe(owner, path, index, first_frame, values)


def continuous(turns: Floats) -> Floats:
    """Quaternions (frames, 4). One and its negative are the same turn, but do not blend as such."""
    flips = np.r_[1, np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1, 1)]
    return floats(turns * np.cumprod(flips)[:, None])


def keyed(graph: Graph, label: str, first_frame: int, track: Floats) -> Value:
    """In a node tree: a number (frames,) or a vector (frames, 3) that follows the scene's frame."""
    if track.ndim == 2:
        axes = zip("XYZ", track.T, strict=True)
        return graph.combine(*(keyed(graph, f"{label} {a}", first_frame, t) for a, t in axes))
    value = graph.node("ShaderNodeValue", label=label)[0]
    value.socket.default_value = track[0]
    keyframe(graph.tree, value.socket.path_from_id("default_value"), 0, first_frame, track)
    return value
