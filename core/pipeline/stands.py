"""From a recipe to a stand: its pool of prototypes, its instances, their shelter and their wind."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..air.shelter import Crowns, attenuation
from ..base.arrays import Floats, Ints, Singles, floats
from ..base.progress import Progress, Steps, within
from ..base.randomness import key
from ..grow.sward.parameters import SPACING
from ..grow.wheat.lodging import is_lodged
from ..grow.wheat.parameters import Lodging, WheatParameters
from ..mesh.assemble import assemble
from ..mesh.surface import Surface
from ..stand import borders, meadow
from ..stand.drilling import TILES, Drilled, Tiling, drill
from ..stand.layout import Layout
from ..stand.parameters import TILE_TURNS, TREE_TURNS
from ..stand.prototypes import (
    Build,
    Prototype,
    prototype_of,
    tile_prototypes,
)
from ..stand.swaths import FLAT, with_lodging
from ..stand.understorey import Floor
from ..stand.wind import Planted, PoolMotion, StandWind, bake_pool, stand_wind
from .forests import (
    Named,
    Planting,
    PlantPool,
    at_pool_detail,
    avenue_recipes,
    forest_recipes,
    survey_avenue,
    survey_forest,
)
from .plants import SIGNATURE, Built, grow
from .recipe import (
    FieldRecipe,
    MeadowRecipe,
    Recipe,
    SwardRecipe,
    WheatRecipe,
)


@dataclass(frozen=True, eq=False)
class Pool:
    made_from: tuple[Any, ...]  # Equal for equal pools, so that moving plants regrows none.
    prototypes: list[Prototype]
    real: Named  # for each: the name and recipe of an instance that is made real
    motion: PoolMotion
    measures: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Stand:
    recipe: Recipe
    pool: Pool
    layout: Layout
    builds: Build  # with an array for each field: a value for each instance, at its own size
    shelter: Singles  # (instances, directions)
    wind: StandWind
    report: dict[str, Any]
    layers: Ints | None  # of each prototype, in a wood
    floor: Floor | None


Cut = tuple[list[Prototype], Named, dict[str, Any]]


class Planter(NamedTuple):
    """One kind of stand. Each function takes its recipe first."""

    recipes: Callable[[Any], list[Recipe]]  # of the plants to grow
    cut: Callable[[Any, list[Built]], Steps[Cut]]  # those as prototypes
    # Refuses unusable ground before anything is grown, and returns what plants the pool on it.
    survey: Callable[[Any], PlantPool]
    turns: int  # ways that its plants face


def pool_recipes(recipe: Recipe) -> list[Recipe]:
    return PLANTERS[recipe.kind].recipes(recipe)


def build_stand(recipe: Recipe, fps: float = 24.0, earlier: Pool | None = None) -> Steps[Stand]:
    recipe, planter = recipe.self_contained(), PLANTERS[recipe.kind]
    yield Progress("Surveying", 0)
    pool, planting, wanted = earlier, planter.survey(recipe), planter.recipes(recipe)
    made_from = (wanted, recipe.resolve, recipe.motion.updated(wind_direction=0), recipe.seed, fps)
    if pool is None or pool.made_from != made_from:
        grown, share = [], 0.45 / len(wanted)
        for index, each in enumerate(wanted):
            grown.append((yield from within(grow(each), share * index, share * (index + 1))))
        prototypes, real, measures = yield from within(planter.cut(recipe, grown), 0.45, 0.5)
        measures[SIGNATURE] = [number for each in grown for number in each.measures[SIGNATURE]]
        plants = [each.plant for each in prototypes]
        motion = yield from within(
            bake_pool(plants, lee_of(real), recipe.motion, recipe.seed, fps), 0.5, 0.8
        )
        pool = Pool(made_from, prototypes, real, motion, measures)
    layout, planted, layers, floor = yield from within(planting(pool.prototypes), 0.8, 0.9)
    builds = _sized(pool, layout)
    crowns = Crowns(layout.position, *(getattr(builds, name) for name in Crowns._fields[1:]))
    shelter = yield from within(attenuation(crowns), 0.9, 1)
    lee = lee_of(pool.real)[layout.prototype]
    height = float(np.average(builds.height, weights=lee == 0))
    instances = Planted(layout.prototype, layout.scale[:, 2], layout.turn, shelter, height, lee)
    wind = stand_wind(pool.motion, instances, planter.turns, recipe.motion, recipe.seed, fps)
    report = {"kind": recipe.kind, "seed": recipe.seed, **pool.measures}
    report |= {k: report[k] | v if k in report else v for k, v in planted.items()}
    report |= {
        "instances": len(layout.position),
        "prototypes": len(pool.prototypes),
        "vertices": sum(len(each.mesh.vertices) for each in pool.prototypes),
        "height_m": height,
        "mean_wind_share": float(shelter[lee == 0].mean()),
    }
    return Stand(recipe, pool, layout, builds, shelter, wind, report | wind.report, layers, floor)


def _sized(pool: Pool, layout: Layout) -> Build:
    each: Any = Build(*floats([p.build for p in pool.prototypes])[layout.prototype].T)
    breadth, size = layout.scale[:, 0], layout.scale[:, 2]
    sized: Build = each._replace(
        height=each.height * size,
        drag_height=each.drag_height * size,
        radius=each.radius * breadth,
        reach=each.reach * np.maximum(breadth, size),
    )
    return sized


def lee_of(real: Named) -> Floats:
    """For each prototype, the share of the wind that it is spared where it lives."""
    return floats([1 - recipe.motion.wind_exposure for _, recipe in real])


def _collisions(grown: list[Built]) -> dict[str, Any]:
    """Those of all plants that were counted, as measures."""
    counts = [each.measures["collisions"] for each in grown if "collisions" in each.measures]
    sums = {name: sum(each[name] for each in counts) for name in (counts[0] if counts else ())}
    return {"collisions": sums} if sums else {}


def _one_each(
    named: Callable[[Any], Named], survey: Callable[[Any], PlantPool], turns: int
) -> Planter:
    """For a pool in which each prototype is one whole plant."""

    def cut(recipe: Recipe, grown: list[Built]) -> Steps[Cut]:
        prototypes: list[Prototype] = []
        for each in grown:
            yield Progress("Thinning leaves", len(prototypes) / len(grown))
            prototypes.append(
                prototype_of(replace(each.plant, history={}), each.mesh, each.measures)
            )
        return prototypes, named(recipe), _collisions(grown)

    return Planter(lambda r: [at_pool_detail(each) for _, each in named(r)], cut, survey, turns)


def _tiles(recipe: FieldRecipe, across: int = 1) -> list[WheatRecipe]:
    """A plot of so many tiles each way that stands and, if the field is lodged, one that lies."""
    field, tiling = recipe.plant, Tiling.of(recipe.plant)
    size = {"rows": across * tiling.rows, "columns": across * tiling.columns}
    crop = WheatParameters().updated(**field.crop.values(), **size, spacing=tiling.spacing)
    crops = [replace(crop, lodged=Lodging())]
    if is_lodged(crop):
        heading = (crop.lodged.lodging_direction - field.row_direction) % 360
        flat = crop.updated(lodging=1, lodging_direction=heading)
        crops.append(replace(flat, endless=across == TILES))
    return [WheatRecipe(seed=recipe.seed, resolve=recipe.resolve, plant=each) for each in crops]


def _tile_prototypes(recipe: FieldRecipe, grown: list[Built]) -> Steps[Cut]:
    prototypes: list[Prototype] = []
    real: list[tuple[str, Recipe]] = []
    tiling = Tiling.of(recipe.plant)
    for plot, tile in zip(grown, _tiles(recipe), strict=True):
        plant, mesh = plot.plant, plot.mesh
        if recipe.resolve and tile.plant.lodged.lodging:
            plant = yield from borders.untangled_as_endless(plant, TILES * tiling.size)
            mesh = assemble(plant, Surface.none())
        prototypes += yield from tile_prototypes(plant, mesh, tiling)
        fine = tile.updated(tolerance=min(tile.plant.tolerance, WheatParameters.tolerance))
        real += [("Wheat", fine)] * TILES**2
    kept = (
        "stage",
        "thermal_time",
        "phyllochron",
        "awn_length_m",
        "lai",
        "green_lai",
        "ears_per_m2",
    )
    collisions = _collisions(grown)["collisions"]
    plants = sum(plot.measures["plants"] for plot in grown)
    measures = {"collisions": collisions | {"before_per_plant": collisions["before"] / plants}}
    return prototypes, real, {k: grown[0].measures[k] for k in kept} | measures


def _drill(recipe: FieldRecipe) -> PlantPool:
    tiling = Tiling.of(recipe.plant)
    drilled = drill(recipe.plant, tiling, recipe.seed)
    return partial(_drilled, tiling, with_lodging(drilled, recipe.plant, tiling, recipe.seed))


def _drilled(tiling: Tiling, drilled: Drilled, pool: list[Prototype]) -> Steps[Planting]:
    is_flat, collisions = drilled.layout.prototype >= FLAT, {}
    for prefix, plot, own in (("", pool[0], ~is_flat), ("lodged_", pool[-1], is_flat)):
        if own.any():
            counting = borders.collisions_per_plant(plot.plant, tiling, drilled.chosen(own))
            collisions[f"{prefix}across_borders_per_plant"] = yield from counting
    each, count = tiling.columns * tiling.rows, len(is_flat)
    report = {"plants": count * each, "area_m2": count * math.prod(tiling.size)}
    return Planting(
        drilled.layout, report | {"lodged_share": float(is_flat.mean()), "collisions": collisions}
    )


def _plot_recipes(recipe: FieldRecipe) -> list[Recipe]:
    return [*_tiles(recipe, TILES)]


def _swards(recipe: MeadowRecipe) -> Named:
    sward = recipe.plant.sward
    seeds = (int(key(recipe.seed, f"sward {k}")) % 2**31 for k in range(meadow.VARIANTS))
    return [(sward.cover, SwardRecipe(seed=seed, plant=sward)) for seed in seeds]


def _sow(recipe: MeadowRecipe) -> PlantPool:
    return partial(_sown, meadow.sow(recipe.plant, recipe.seed), recipe.plant.sward.cover)


def _sown(layout: Layout, cover: str, _: list[Prototype]) -> Steps[Planting]:
    yield Progress("Sowing", 0)
    return Planting(layout, {"cover": cover, "area_m2": len(layout.position) * SPACING**2})


PLANTERS = {
    "meadow": _one_each(_swards, _sow, TREE_TURNS),
    "forest": _one_each(forest_recipes, survey_forest, TREE_TURNS),
    "avenue": _one_each(avenue_recipes, survey_avenue, 1),
    "field": Planter(_plot_recipes, _tile_prototypes, _drill, TILE_TURNS),
}
