"""Following markers from frame to frame, through the moments when leaves hide them.

All markers have one colour, so only their motion tells them apart. Each position is predicted from
its velocity, the cheapest matches are made first, and the search radius grows while a marker is
hidden. Hidden frames stay empty: the fits need no interpolated positions.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..base.arrays import Floats, Singles, floats
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps
from .blobs import Blobs, blobs_in, colour_code, cover, marker_colour, parse_colour
from .depth import Camera, depths_at
from .parameters import MOST_MARKERS, SwayParameters
from .recording import Recording, Still, Track

_SAMPLED_FRAMES = 6  # in which the colour is looked for
_REACH = (0.1, 0.3)  # of the frame's diagonal: how far a marker is sought, at first and at most
_SIZE_CHANGE = 6.0  # times that a marker's area may differ from its usual one
_LEAST_SEEN = 0.35  # share of the frames
_LEAST_SHOWN = 0.5  # of its usual area. The centre of a smaller part is not the marker's.
_STILL = 0.15  # of the largest motion of any marker


@dataclass(frozen=True)
class Film:
    name: str
    frames: Floats  # (count,) their numbers, which skip where a frame is missing
    rate: float  # frames a second
    size: tuple[int, int]  # width and height in pixels, as filmed
    # The frame at an index, top row first: display colours (rows, columns, 3), perhaps scaled down.
    colour: Callable[[int], Singles]
    depth: Callable[[int], Singles] | None = None  # (rows, columns) in steps of `depth_unit`


@dataclass(eq=False)
class _Trail:
    detections: list[tuple[int, float, float, float, float]] = field(default_factory=list)
    position: Floats = field(default_factory=lambda: np.zeros(2))
    velocity: Floats = field(default_factory=lambda: np.zeros(2))  # px a frame
    area: float = 0.0
    last: int = 0

    def observe(self, frame: int, centre: Floats, area: float, depth: float) -> None:
        if self.detections:
            self.velocity = (centre - self.position) / (frame - self.last)
        self.area += (area - self.area) / min(len(self.detections) + 1, 10)
        self.position, self.last = centre, frame
        self.detections.append((frame, centre[0], centre[1], area, depth))

    def predicted(self, frame: int) -> Floats:
        """A swaying marker turns back, so its last speed is trusted for a few frames only."""
        return floats(self.position + self.velocity * min(frame - self.last, 3))


def tracking(film: Film, parameters: SwayParameters) -> Steps[Recording]:
    """Markers are numbered from the lowest up, with those that hardly move last."""
    count, wanted = len(film.frames), parse_colour(parameters.marker_colour)
    camera = film.depth and Camera.of(parameters, film.depth(0).shape, film.size)
    samples = []
    for index in np.unique(np.linspace(0, count - 1, _SAMPLED_FRAMES).astype(int)).tolist():
        yield Progress("Finding markers", 0.0)
        samples.append(film.colour(index))
    skip = -(-max(samples[0].shape) // 700)
    colour = marker_colour([frame[::skip, ::skip] for frame in samples], wanted)
    if colour is None:
        named = f"{parameters.marker_colour} markers"
        kind = "markers; name their colour" if wanted is None else named
        raise PlantSimError(f"{film.name} shows no {kind}")
    shape = floats(samples[0].shape[1::-1])
    trails: list[_Trail] = []
    for index in range(count):
        yield Progress("Tracking markers", index / count)
        blobs = blobs_in(cover(film.colour(index), colour))
        depths = np.full(len(blobs.area), np.nan)
        if film.depth:
            depths = depths_at(film.depth(index), blobs, shape)
        trails = _update_trails(trails, index, blobs, depths, float(np.hypot(*shape)))

    paths = _select_paths(trails, count, parameters.markers)
    if not paths:
        raise PlantSimError(
            f"{film.name}: no marker of colour {colour_code(colour)} stays in view; "
            "name their colour"
        )
    time = (film.frames - film.frames[0]) / film.rate
    tracks, places = [], []
    for number, path in enumerate(paths, 1):
        share = (path[:, :2] + 0.5) / shape  # of the frame's width and height
        values = camera.back_project(share, path[:, 3]) if camera else share * film.size
        tracks.append(Track(f"marker {number}", "m" if camera else "px", time, floats(values)))
        places.append(share[np.isfinite(share[:, 0])][0])
    if not any(len(track.seen().time) for track in tracks):
        raise PlantSimError(f"{film.name}: the depth frames hold no depth at any marker")
    facts = {"marker_colour": colour_code(colour), "frames": count}
    return Recording(film.name, tracks, facts, Still(samples[0], floats(places)))


def _update_trails(
    trails: list[_Trail], frame: int, blobs: Blobs, depths: Floats, diagonal: float
) -> list[_Trail]:
    free = set(range(len(blobs.area)))
    if trails and free:
        hidden = floats([frame - trail.last - 1 for trail in trails])[:, None]
        predicted = floats([trail.predicted(frame) for trail in trails])
        distance = np.linalg.norm(predicted[:, None] - blobs.centre, axis=2)
        usual = floats([trail.area for trail in trails])[:, None]
        change = np.abs(np.log(blobs.area / usual))
        reach = np.minimum(_REACH[0] * (1 + hidden / 2), _REACH[1]) * diagonal
        # A speck that was seen once must not take the place of a marker that was hidden.
        unconfirmed = floats([len(trail.detections) < 3 for trail in trails])[:, None]
        cost = distance + np.sqrt(usual) * (change + np.minimum(hidden, 2) + unconfirmed)
        cost[(distance > reach) | (change > np.log(_SIZE_CHANGE))] = np.inf
        while np.isfinite(cost.min()):
            trail, blob = map(int, np.unravel_index(np.argmin(cost), cost.shape))
            trails[trail].observe(frame, blobs.centre[blob], blobs.area[blob], depths[blob])
            cost[trail], cost[:, blob] = np.inf, np.inf
            free.remove(blob)
    trails = [t for t in trails if frame - t.last <= 2 + 10 * (len(t.detections) - 1)]
    for blob in sorted(free)[: 3 * MOST_MARKERS - len(trails)]:
        trails.append(_Trail())
        trails[-1].observe(frame, blobs.centre[blob], blobs.area[blob], depths[blob])
    return trails


def _select_paths(trails: list[_Trail], count: int, wanted: int) -> list[Floats]:
    """For each true marker (frames, 4): column, row, area and depth; NaN where hidden."""
    paths = []
    for trail in trails:
        rows = floats(trail.detections)
        if len(rows) >= _LEAST_SEEN * count:
            rows = rows[rows[:, 3] >= _LEAST_SHOWN * np.median(rows[:, 3])]
            paths.append(np.full((count, 4), np.nan))
            paths[-1][rows[:, 0].astype(int)] = rows[:, 1:]
    if not paths:
        return []
    motion = floats([np.hypot(*np.nanstd(path[:, :2], axis=0)) for path in paths])
    still = motion < _STILL * motion.max()
    shown = floats([np.nansum(path[:, 2]) for path in paths])
    best = np.lexsort((-shown, still))[: wanted or MOST_MARKERS]
    best = best[shown[best] > 0.04 * shown[best[0]]]
    return [paths[i] for i in sorted(best, key=lambda i: (still[i], -np.nanmean(paths[i][:, 1])))]
