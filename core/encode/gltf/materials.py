"""Looks as glTF materials. Each picture is stored once, however many parts use it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...base.arrays import Floats, Singles, floats
from .glb import Glb
from .parts import Look, Part, eight_bits

_REPEAT, _CLAMP, _LINEAR, _TRILINEAR = 10497, 33071, 9729, 9987


def brightest(look: Look, parts: Sequence[Part]) -> Floats:
    """glTF's vertex colours stop at 1, and some engines ignore them.

    So the texture takes the brightest colour of the parts that use it, and vertices only darken it.
    """
    colours = np.concatenate([part.colour for part in parts if part.look.colour is look.colour])
    bright = np.maximum(np.quantile(colours, 0.99, axis=0), 1e-6)
    # In steps, so that the trees of a forest share their bark.
    return floats(bright if look.normal is None else 2 ** (np.round(4 * np.log2(bright)) / 4))


class Materials:
    def __init__(self, glb: Glb) -> None:
        self._glb = glb
        self._materials: dict[tuple[Look, bytes], int] = {}  # This keeps the pictures' ids alive.
        self._greys: dict[float, Singles] = {}
        self._textures: dict[tuple[int, bytes], int] = {}

    def of(self, look: Look, bright: Floats) -> int:
        key = look, bright.tobytes()
        if key not in self._materials:
            self._materials[key] = self._added(look, bright)
        return self._materials[key]

    def _added(self, look: Look, bright: Floats) -> int:
        surface: dict[str, Any] = {"metallicFactor": 0, "roughnessFactor": look.roughness}
        if look.colour.size > 4:
            pixels = look.colour, bright, look.is_masked
            surface["baseColorTexture"] = self._texture(look, "Colour", *pixels)
        else:
            colour = look.colour.ravel() * np.append(bright, 1)
            surface["baseColorFactor"] = colour.clip(0, 1).tolist()
        return self._glb.add(
            "materials",
            name=look.name,
            pbrMetallicRoughness=surface,
            normalTexture=None
            if look.normal is None
            else self._texture(look, "Normal", look.normal, None, False),
            occlusionTexture=self._occlusion(look) if look.ambient < 1 else None,
            alphaMode="MASK" if look.is_masked else "OPAQUE",
            alphaCutoff=look.cutoff if look.is_masked else None,
            doubleSided=look.two_sided,
        )

    def _occlusion(self, look: Look) -> dict[str, int]:
        """One pixel. Unlike a vertex colour, it also dims the grey sheen of the sky."""
        pixels = self._greys.setdefault(look.ambient, np.full((1, 1, 3), look.ambient, np.float32))
        return self._texture(look, "Occlusion", pixels, None, False)

    def _texture(
        self, look: Look, role: str, pixels: Singles, bright: Floats | None, has_alpha: bool
    ) -> dict[str, int]:
        glb, key = self._glb, (id(pixels), b"" if bright is None else bright.tobytes())
        if key not in self._textures:
            wrap = _REPEAT if look.repeats else _CLAMP
            sampler = glb.add(
                "samplers", magFilter=_LINEAR, minFilter=_TRILINEAR, wrapS=wrap, wrapT=wrap
            )
            image = glb.image(f"{look.name} {role}", eight_bits(pixels, bright, has_alpha))
            self._textures[key] = glb.add("textures", sampler=sampler, source=image)
        return {"index": self._textures[key]}
