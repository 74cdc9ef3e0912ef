"""Finding the markers' colour, and the patches of it in one frame.

Sun and shade change a marker's brightness far more than its hue, so colours are compared by their
departure from grey. A patch's centre weighs each pixel by how much marker it holds, which places
it to a small part of a pixel.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, Ints, Singles, floats, ints, singles
from ..base.errors import PlantSimError
from ..spatial.components import components
from .parameters import MOST_MARKERS

COLOURS = {
    "red": "#ff0000",
    "orange": "#ff8000",
    "yellow": "#ffff00",
    "green": "#00ff00",
    "cyan": "#00ffff",
    "blue": "#0000ff",
    "purple": "#8000ff",
    "magenta": "#ff00ff",
    "pink": "#ff60b0",
    "white": "#ffffff",
    "black": "#000000",
}
_TO_CHROMA = singles([[1.0, 0.0], [-0.5, 0.866], [-0.5, -0.866]])  # Pure hues have length 1 or so.
_GREY = 0.12  # chroma under which a colour counts as grey
_HUE_STEP = np.radians(15)
_NATURAL_HUES = ((50, 150), (195, 225))  # degrees: foliage and sky
_LARGEST_SHARE = 0.04  # of a frame that one marker may cover
_LEAST_AREA = 1.0  # px


@dataclass(frozen=True, eq=False)
class Blobs:
    centre: Floats  # (blobs, 2) px from the middle of the top left pixel
    area: Floats  # (blobs,) px², the largest first
    roundness: Floats  # (blobs,) 1 for a disc, less for anything long or ragged


def parse_colour(text: str) -> Singles | None:
    """Display red, green and blue from 0 to 1; None for "auto"."""
    code = text.strip().lower()
    if code in ("auto", ""):
        return None
    digits = re.fullmatch(r"#?([0-9a-f]{6})", COLOURS.get(code, code))
    if digits is None:
        raise PlantSimError(
            f"marker_colour must be auto, a code such as #ff6600 or one of {', '.join(COLOURS)}, "
            f"not {text!r:.40}"
        )
    return singles(list(bytes.fromhex(digits[1]))) / np.float32(255)


def colour_code(colour: Singles) -> str:
    return "#" + np.rint(255 * np.clip(colour, 0, 1)).astype(np.uint8).tobytes().hex()


def marker_colour(frames: Sequence[Singles], wanted: Singles | None) -> Singles | None:
    """The markers' colour as these frames (rows, columns, 3) show it, or None if none does.

    Markers are vivid, few and round, and they move. A `wanted` colour only narrows the search,
    since paint and camera never give the pure one.
    """
    pixels = np.concatenate([frame.reshape(-1, 3) for frame in frames])
    chroma = pixels @ _TO_CHROMA
    strength = np.hypot(*chroma.T)
    hues = np.arange(0, 2 * np.pi, _HUE_STEP)
    greys = [1.0, 0.0]
    if wanted is not None:
        across, up = wanted @ _TO_CHROMA
        hued = np.hypot(across, up) > _GREY
        hues = np.arctan2(up, across) + _HUE_STEP * np.arange(-1, 2) if hued else hues[:0]
        greys = [] if hued else [float(wanted.mean())]
    few = 2 * len(frames)  # pixels that show a colour at its purest
    options: list[tuple[Singles, float]] = []
    vivid = np.flatnonzero(strength > _GREY)
    hue = np.arctan2(chroma[vivid, 1], chroma[vivid, 0])
    for centre in hues:
        own = vivid[np.cos(hue - centre) > np.cos(0.7 * _HUE_STEP)]
        if len(own) >= few:
            purest = own[np.argpartition(-strength[own], few - 1)[:few]]
            natural = any(low <= np.degrees(centre) <= high for low, high in _NATURAL_HUES)
            prior = float(strength[purest].mean()) ** 2 * (0.5 if natural else 1)
            options.append((pixels[purest].mean(axis=0), prior))
    for grey in greys:
        distance = np.abs(pixels - np.float32(grey)).sum(axis=1)
        level = pixels[np.argpartition(distance, min(few, len(pixels) - 1))[:few]].mean()
        if abs(level - grey) < 0.4:
            options.append((singles([level] * 3), 0.15))
    scores = [prior * _marker_score(frames, colour) for colour, prior in options]
    return options[int(np.argmax(scores))][0] if any(scores) else None


def _marker_score(frames: Sequence[Singles], colour: Singles) -> float:
    covers = [cover(frame, colour) for frame in frames]
    total = sum(float(each.sum()) for each in covers)
    if total > 3 * _LARGEST_SHARE * covers[0].size * len(frames) or not total:
        return 0.0
    found = [blobs_in(each) for each in covers]
    compact = sum(float(each.area[:12] @ each.roundness[:12]) for each in found) / total
    present = np.mean([len(each.area) > 0 for each in found])
    moved = sum(float(np.abs(each - covers[0]).sum()) for each in covers) / total
    return float(compact * present * (0.15 + min(2 * moved, 1)))


def cover(frame: Singles, colour: Singles) -> Singles:
    """(rows, columns) from 0 to 1: how fully each pixel is of the colour."""
    target = colour @ _TO_CHROMA
    size = float(target @ target)
    if size < _GREY**2:
        off = np.abs(frame - colour)
        return singles(np.clip(2 - (off[..., 0] + off[..., 1] + off[..., 2]) / 0.6, 0, 1))
    axes = singles(_TO_CHROMA @ np.c_[target, (-target[1], target[0])] / size)
    along, across = (axes.T @ frame.reshape(-1, 3).T).reshape(2, *frame.shape[:2])
    return singles(np.clip((along - 1.5 * np.abs(across) - 0.3) / 0.5, 0, 1))


def blobs_in(covered: Singles) -> Blobs:
    """Patches of touching pixels. The pieces of a marker that a twig crosses count as one."""
    pixel = np.flatnonzero(covered)
    row, column = np.divmod(pixel, covered.shape[1])
    patch = _patches(row * (covered.shape[1] + 2) + column, covered.shape[1] + 2)
    terms = covered.ravel()[pixel] * floats([np.ones(len(row)), column, row, column**2 + row**2])
    sums = floats([np.bincount(patch, term) for term in terms]).T
    sums = sums[(sums[:, 0] > 0.2) & (sums[:, 0] < _LARGEST_SHARE * covered.size)]
    sums = sums[np.argsort(-sums[:, 0])[: 2 * MOST_MARKERS]]
    centre, radius = sums[:, 1:3] / sums[:, :1], np.sqrt(sums[:, 0] / np.pi)
    close = np.linalg.norm(centre[:, None] - centre, axis=2) < 1.1 * (radius[:, None] + radius) + 1
    for piece in range(len(sums) - 1, 0, -1):
        if (larger := np.flatnonzero(close[piece, :piece])).size:
            sums[larger[0]] += sums[piece]
            sums[piece] = 0
    sums = sums[np.argsort(-sums[:, 0])[: np.count_nonzero(sums[:, 0] >= _LEAST_AREA)]]
    area, centre = sums[:, 0], sums[:, 1:3] / sums[:, :1]
    spread = sums[:, 3] / area - (centre**2).sum(axis=1)
    return Blobs(centre, area, floats(np.minimum((area / (2 * np.pi) + 0.5) / (spread + 1e-6), 1)))


def _patches(place: Ints, stride: int) -> Ints:
    """A label for each of the sorted pixel numbers, the same for those that touch."""
    opens = np.diff(place, prepend=-2) > 1
    first, last = place[opens], place[np.roll(opens, -1)]
    # The runs of the next row that each run touches.
    low = np.searchsorted(last, first + stride - 1)
    count = np.maximum(np.searchsorted(first, last + stride + 1, "right") - low, 0)
    upper = np.repeat(np.arange(len(first)), count)
    lower = np.arange(count.sum()) + np.repeat(low - (np.cumsum(count) - count), count)
    label = components(len(first), ints(upper), ints(lower))
    return ints(label[np.cumsum(opens) - 1])
