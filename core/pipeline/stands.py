"""From a recipe to a stand: its pool of prototypes, its instances, their shelter and their wind."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..air.parameters import WindParameters
from ..air.shelter import Crowns, attenuation
from ..air.waves import Waves, waves_for
from ..base.arrays import Singles, floats, ints
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps, within
from ..base.randomness import key, normal
from ..grow.tree.size import size_of
from ..grow.wheat.parameters import WheatParameters
from ..stand import borders, mix
from ..stand.drilling import TILES, Tiling, drill
from ..stand.layout import Layout
from ..stand.prototypes import TREE_DETAIL, Build, Prototype, tile_prototypes, tree_prototype
from ..stand.scatter import scatter
from .plants import build
from .recipe import FieldRecipe, ForestRecipe, StandRecipe, TreeRecipe, WheatRecipe

MOST_PROTOTYPES = 48
_LOOP = 60.0  # s, unless the user gives one
_TWIG_STRENGTHS = (1.0, 0.6, 0.3)
_OWN_TEMPO = 0.05  # standard deviation of frequency between instances of one size


@dataclass(frozen=True, eq=False)
class Pool:
    made_from: tuple[Any, ...]  # Equal for equal pools, so that moving plants regrows none.
    prototypes: list[Prototype]
    measures: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Stand:
    recipe: StandRecipe
    pool: Pool
    layout: Layout
    builds: Build  # with an array for each field: a value for each instance, at its own size
    strengths: tuple[float, ...]  # of branch motion, falling; sheltered plants take the weaker
    shelter: Singles  # (instances, directions)
    waves: Waves | None
    report: dict[str, Any]


def build_stand(
    recipe: StandRecipe, fps: float = 24.0, earlier: Pool | None = None
) -> Steps[Stand]:
    if isinstance(recipe, ForestRecipe):
        pool, layout, report = yield from within(_forest(recipe, fps, earlier), 0, 0.9)
    else:
        pool, layout, report = yield from within(_field(recipe, fps, earlier), 0, 0.9)
    builds = _sized(pool, layout, recipe.seed)
    crowns = Crowns(layout.position, *(getattr(builds, name) for name in Crowns._fields[1:]))
    shelter = yield from within(attenuation(crowns), 0.9, 1)

    wind, waves = recipe.motion, None
    report = {"kind": recipe.kind, "seed": recipe.seed, **pool.measures, **report}
    report |= {
        "instances": len(layout.position),
        "prototypes": len(pool.prototypes),
        "vertices": sum(len(each.mesh.surface.vertices) for each in pool.prototypes),
        "height_m": float(np.mean(builds.height)),
        "frequency_hz": float(np.median(builds.frequency)),
        "damping_ratio": float(np.median(builds.damping)),
        "mean_wind_share": float(shelter.mean()),
    }
    if wind.wind:
        frames = _loop(wind, fps, 1)
        waves = waves_for(
            floats(builds.frequency), report["height_m"], frames / fps, wind, recipe.seed
        )
        report["wind"] = {"speed_m_s": wind.wind, "loop_frames": frames}
    strengths = _TWIG_STRENGTHS if waves and isinstance(recipe, ForestRecipe) else (1.0,)
    return Stand(recipe, pool, layout, builds, strengths, shelter, waves, report)


def _loop(wind: WindParameters, fps: float, repeats: int) -> int:
    """Frames in a loop that fits `repeats` times into the stand's."""
    return wind.loop or round(_LOOP * fps / 6) * 6 // repeats


def _sized(pool: Pool, layout: Layout, seed: int) -> Build:
    each: Any = Build(*floats([p.build for p in pool.prototypes])[layout.prototype].T)
    breadth, size = layout.scale[:, 0], layout.scale[:, 2]
    tempo = np.exp(_OWN_TEMPO * normal(seed, "tempo", np.arange(len(size))))
    sized: Build = each._replace(
        height=each.height * size,
        drag_height=each.drag_height * size,
        radius=each.radius * breadth,
        reach=each.reach * np.maximum(breadth, size),
        frequency=each.frequency * tempo / size,
    )
    return sized


def _forest(
    recipe: ForestRecipe, fps: float, earlier: Pool | None
) -> Steps[tuple[Pool, Layout, dict[str, Any]]]:
    forest = recipe.plant
    kinds = mix.kinds(forest)
    if len(kinds) * forest.variants > MOST_PROTOTYPES:
        raise PlantSimError(f"species times variants must be at most {MOST_PROTOTYPES}")
    wanted = []
    for kind in kinds:
        height = min(max(size_of(kind.tree).height * forest.tree_size, 0.2), 120)
        tree = kind.tree.updated(
            height=height,
            crown_width=kind.tree.crown_width * forest.tree_size,
            season=forest.season,
        )
        for variant in range(forest.variants):
            seed = int(key(recipe.seed, f"{kind.name} {variant}")) % 2**31
            wanted.append((kind.name, TreeRecipe(seed=seed, resolve=recipe.resolve, plant=tree)))

    wind = recipe.motion.updated(wind_direction=0, loop=_loop(recipe.motion, fps, 2))
    made_from = (wanted, wind, fps)
    pool = earlier if earlier and earlier.made_from == made_from else None
    if pool is None:
        prototypes = []
        for index, (name, whole) in enumerate(wanted):
            start, step = 0.9 * index / len(wanted), 0.45 / len(wanted)
            light = whole.updated(
                detail=min(TREE_DETAIL, whole.plant.meshing.detail), resolve=False
            )
            built = yield from within(build(light), start, start + step)
            baking = tree_prototype(name, whole, built, wind, fps)
            prototypes.append((yield from within(baking, start + step, start + 2 * step)))
        pool = Pool(made_from, prototypes, {})

    species = ints(np.repeat(np.arange(len(kinds)), forest.variants))
    radius = floats([prototype.build.radius for prototype in pool.prototypes])
    share = floats([kind.share for kind in kinds])[species]
    layout = yield from within(scatter(forest, radius, species, share, recipe.seed), 0.9, 1)
    counts = np.bincount(species[layout.prototype], minlength=len(kinds))
    planted = {kind.name: int(count) for kind, count in zip(kinds, counts, strict=True)}
    return pool, layout, {"plants": len(layout.position), "species": planted}


def _field(
    recipe: FieldRecipe, fps: float, earlier: Pool | None
) -> Steps[tuple[Pool, Layout, dict[str, Any]]]:
    yield Progress("Drilling", 0)
    field, tiling = recipe.plant, Tiling.of(recipe.plant)
    drilled = drill(field, tiling, recipe.seed)
    crop = WheatParameters().updated(
        **field.crop.values(), rows=tiling.rows, columns=tiling.columns, spacing=tiling.spacing
    )
    tile = WheatRecipe(seed=recipe.seed, resolve=recipe.resolve, plant=crop)
    plot = tile.updated(rows=TILES * tiling.rows, columns=TILES * tiling.columns)

    wind = recipe.motion.updated(wind_direction=0, loop=_loop(recipe.motion, fps, 6))
    made_from = (plot, wind, fps)
    pool = earlier if earlier and earlier.made_from == made_from else None
    if pool is None:
        built = yield from within(build(plot), 0.05, 0.6)
        whole = tile.updated(tolerance=min(crop.tolerance, WheatParameters.tolerance))
        prototypes = yield from within(tile_prototypes(whole, built, tiling, wind, fps), 0.6, 0.9)
        kept = ("stage", "thermal_time", "lai", "green_lai", "ears_per_m2", "collisions")
        pool = Pool(made_from, prototypes, {name: built.measures[name] for name in kept})

    counting = borders.collisions_per_plant(pool.prototypes[0].plant, tiling, drilled)
    across = yield from within(counting, 0.9, 1)
    each, count = tiling.columns * tiling.rows, len(drilled.layout.position)
    collisions = pool.measures["collisions"] | {
        "before_per_plant": pool.measures["collisions"]["before"] / (each * TILES**2),
        "across_borders_per_plant": across,
    }
    area = count * math.prod(tiling.size)
    return pool, drilled.layout, {"plants": count * each, "area_m2": area, "collisions": collisions}
