"""What a camera does to the light that reaches it. No step moves an edge, so labels still fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Singles, floats
from ..base.parameters import Group, integer, number
from ..base.randomness import normal
from .png import srgb

_LUMINANCE = (0.2126, 0.7152, 0.0722)
_METERED = 0.15, 0.55  # what metering makes of the mean, and of the 98th percentile
_GREY = 0.18
_SHOULDER = 0.6  # Brighter values roll off toward 1.


@dataclass(frozen=True)
class Camera(Group):
    exposure: float = number(0, "Exposure", "Over what the camera meters", (-5, 5), "stops")
    contrast: float = number(1.15, "Contrast", "Slope of the tone curve; 1 is linear", (0.3, 3))
    saturation: float = number(1, "Saturation", "0 is grey, and 1 as rendered", (0, 3))
    warmth: float = number(0, "Warmth", "Error of white balance: red over blue", (-2, 2), "stops")
    softness: float = number(
        0.5, "Softness", "Standard deviation of the lens's blur", (0, 20), "px"
    )
    smoothing: float = number(
        0.025,
        "Smoothing",
        "Noise reduction evens out differences up to this share of white",
        (0, 1),
    )
    sharpening: float = number(0.5, "Sharpening", "Strength of the unsharp mask", (0, 5))
    grain: float = number(0.005, "Grain", "Sensor noise, as a share of white", (0, 0.3))
    seed: int = integer(0, "Seed", "Of the grain", (0, 2**31 - 1))


def developed(light: Singles, camera: Camera) -> NDArray[np.uint8]:
    """From linear (rows, columns, 3) to sRGB."""
    linear = floats(np.nan_to_num(light, posinf=0).clip(0)) * 2 ** (
        camera.warmth * floats([0.5, 0, -0.5])
    )
    luminance = linear @ _LUMINANCE
    metered = np.sqrt(luminance.mean() * np.percentile(luminance, 98) / np.prod(_METERED))
    linear *= 2**camera.exposure / max(metered, 1e-9)

    linear = _GREY * (_blurred(linear, camera.softness) / _GREY) ** camera.contrast
    grey = (linear @ _LUMINANCE)[..., None]
    linear = (grey + camera.saturation * (linear - grey)).clip(0)
    over = (linear - _SHOULDER).clip(0)
    shown = srgb(linear - over + (1 - _SHOULDER) * np.tanh(over / (1 - _SHOULDER)))

    shown = _smoothed(shown, camera.smoothing)
    shown += camera.grain * normal(camera.seed, "grain", *np.indices(shown.shape, sparse=True))
    shown += camera.sharpening * (shown - _blurred(shown, 1 + camera.softness))
    return np.asarray(np.rint(255 * shown.clip(0, 1)), np.uint8)


def _blurred(picture: Floats, deviation: float) -> Floats:
    reach = int(np.ceil(3 * deviation))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(deviation, 1e-9)) ** 2)
    for _ in range(2):
        padded = np.pad(picture, ((reach, reach), (0, 0), (0, 0)), mode="edge")
        rows = (weight * padded[k : k + len(picture)] for k, weight in enumerate(weights))
        picture = floats(np.swapaxes(sum(rows) / weights.sum(), 0, 1))
    return picture


def _smoothed(picture: Floats, tolerance: float) -> Floats:
    """A bilateral filter of 5 × 5 pixels."""
    if not tolerance:
        return picture
    rows, columns, _ = picture.shape
    padded = np.pad(picture, ((2, 2), (2, 2), (0, 0)), mode="edge")
    total, weights = np.zeros_like(picture), np.zeros((rows, columns, 1))
    for i, j in np.ndindex(5, 5):
        other = padded[i : i + rows, j : j + columns]
        unlike = np.square(other - picture).mean(axis=2, keepdims=True) / tolerance**2
        weight = np.exp(-0.5 * unlike - ((i - 2) ** 2 + (j - 2) ** 2) / 4)
        total += weight * other
        weights += weight
    return floats(total / weights)
