"""A round patch of ground plants, in tufts. Each tuft bends with one stem, as a real culm would."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...base.arrays import Floats, floats, owners, starts
from ...base.progress import Progress, Steps
from ...base.randomness import key, normal, uniform
from ...foliage.parameters import LeafMaterial
from ...foliage.shoot import UP
from ...plant.organs import Organs, Shapes
from ...plant.plant import Plant
from ...plant.properties import Material
from ...plant.skeleton import Skeleton
from . import floor, herbs
from .parameters import LYING, SPACING, SwardParameters

TUFTS, NODES = 14, 4
RADIUS = 0.66 * SPACING
GRASS = LeafMaterial(translucency=0.4, leaf_gloss=0.35, underside=0, veins="none")
LITTER = replace(GRASS, translucency=0.1, leaf_gloss=0.25)
# With these a stem of 0.6 m sways at about 1.3 Hz, as the culms of meadow grasses do.
_CULM = Material(stiffness=2.0, density=500, damping=0.12, streamlining=-0.9)
_SLENDERNESS, _SAIL = 0.0016, 0.014  # its radius over its height; and its area over that squared


def grow_sward(sward: SwardParameters, seed: int) -> Steps[Plant]:
    yield Progress("Growing grass", 0)
    feet, tufts = tufts_of(sward, seed)
    height = np.maximum(np.maximum.reduceat(tufts.vertices[:, 2], tufts.vertex_start[:-1]), 0.1)
    rise = np.linspace(0, 1, NODES)
    position = feet[:, None] + (height[:, None] * rise)[..., None] * UP
    parent = np.arange(len(feet) * NODES).reshape(-1, NODES) - 1
    parent[:, 0] = -1
    radius = _SLENDERNESS * height[:, None] * (1 - 0.45 * rise)
    start = starts(np.full(len(feet), NODES))
    skeleton = Skeleton.of(position.reshape(-1, 3), parent.ravel(), radius.ravel(), start, False)
    along = (tufts.vertices[:, 2] / height[owners(tufts.vertex_start)]).clip(0, 1) * (NODES - 1)
    index = np.arange(len(feet))
    organs = Organs.of(
        len(feet),
        shape=index,
        origin=feet,
        place=start[:-1],
        plant_id=index,
        tiller_id=index,
        length=height,
        area=_SAIL * height**2,
    )
    return Plant(
        skeleton,
        replace(tufts, along=floats(along)),
        organs,
        _CULM,
        surface_materials=(LITTER if sward.cover == "litter" else GRASS,),
        is_supported=sward.cover in LYING,
    )


def sward_summary(plant: Plant, sward: SwardParameters, unpruned: dict[str, Any]) -> dict[str, Any]:
    return {"cover": sward.cover, "height_m": float(plant.shapes.vertices[:, 2].max())}


def tufts_of(sward: SwardParameters, seed: int) -> tuple[Floats, Shapes]:
    """Their feet, and a shape for each that stands on the origin."""
    index = np.arange(TUFTS)
    turn, out = 2.4 * index + seed % 7, RADIUS * np.sqrt((index + 0.5) / TUFTS)
    feet = floats(np.c_[out * np.cos(turn), out * np.sin(turn), 0 * out])
    seeds = (int(key(seed, f"tuft {k}")) % 2**31 for k in index)
    return feet, Shapes.joined([_as_one(_tuft(sward, k, own, seed)) for k, own in enumerate(seeds)])


def _tuft(sward: SwardParameters, number: int, seed: int, patch: int) -> list[Shapes]:
    def feet(count: int, spread: float, purpose: str) -> Floats:
        draws = normal(seed, purpose, np.arange(count)[:, None], np.arange(3))
        return floats(draws * (spread, spread, 0))

    vigour, luck = uniform(seed, "tuft", np.arange(2))
    tall = sward.tallest * (0.65 + 0.35 * vigour)
    sward = replace(sward, height=tall)
    if sward.cover == "ferns":
        low = herbs.blades(sward, feet(25, 0.08, "low"), min(0.14, 0.5 * tall), 1.0, seed)
        return [low, *herbs.fern(sward, np.zeros(3), seed)] if number == 1 else [low]
    if sward.cover == "herbs":
        return floor.herbs(sward, feet(2 + int(7 * vigour**2), 0.08, "herbs"), seed)
    if sward.cover == "litter":
        return [
            floor.dead_leaves(sward, feet(24, 0.09, "leaves"), seed),
            floor.sticks(feet(2, 0.1, "sticks"), seed),
        ]
    if sward.cover == "moss":
        return [
            floor.moss(sward, feet(int(210 * vigour**2) + 8, 0.05, "moss"), seed),
            floor.sticks(feet(3, 0.1, "sticks"), seed),
        ]
    if sward.cover == "lawn":
        parts = [herbs.blades(sward, feet(190, 0.065, "blades"), tall, 0.75, seed)]
    else:
        parts = [
            herbs.blades(sward, feet(38, 0.04, "blades"), 0.9 * tall, 1.0, seed),
            herbs.blades(sward, feet(45, 0.08, "low"), min(0.14, 0.5 * tall), 1.1, seed + 1),
            *herbs.culms(sward, feet(1 + int(3 * vigour), 0.06, "culms"), seed),
        ]
    # Flowers of a kind grow together, and some patches have none.
    plenty = (
        2.5 * float(uniform(patch, "plenty", 0)) ** 2 * (0.05 if sward.cover == "lawn" else 0.55)
    )
    if count := int(sward.flowers * plenty + luck):
        kind = 0 if sward.cover == "lawn" else int(4 * uniform(patch, "kind", number // 5) ** 1.6)
        parts += herbs.flowers(sward, feet(count, 0.06, "flowers"), kind, seed + 2)
    return parts


def _as_one(parts: list[Shapes]) -> Shapes:
    whole = Shapes.joined(parts)
    return Shapes.single(whole.vertices, whole.corners, colour=whole.colour)
