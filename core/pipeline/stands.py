"""From a recipe to a stand: its pool of prototypes, its instances, their shelter and their wind."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..air.shelter import Crowns, attenuation
from ..base.arrays import Floats, Singles, floats, ints
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps, within
from ..base.randomness import key
from ..grow.sward.parameters import SPACING
from ..grow.tree.size import size_of
from ..grow.wheat.parameters import WheatParameters
from ..stand import avenue, borders, meadow, mix
from ..stand.drilling import TILES, Drilled, Tiling, drill
from ..stand.layout import Layout
from ..stand.parameters import TILE_TURNS, TREE_TURNS, AvenueParameters
from ..stand.prototypes import (
    TREE_DETAIL,
    Build,
    Prototype,
    sward_prototype,
    tile_prototypes,
    tree_prototype,
)
from ..stand.scatter import scatter
from ..stand.wind import Planted, PoolMotion, StandWind, bake_pool, stand_wind
from .plants import SIGNATURE, Built, grow
from .recipe import (
    AvenueRecipe,
    FieldRecipe,
    ForestRecipe,
    MeadowRecipe,
    Recipe,
    SwardRecipe,
    TreeRecipe,
    WheatRecipe,
)

MOST_PROTOTYPES = 48


@dataclass(frozen=True, eq=False)
class Pool:
    made_from: tuple[Any, ...]  # Equal for equal pools, so that moving plants regrows none.
    prototypes: list[Prototype]
    real: list[tuple[str, Recipe]]  # for each: the name and recipe of an instance that is made real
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


Cut = tuple[list[Prototype], list[tuple[str, Recipe]], dict[str, Any]]


class Planter(NamedTuple):
    """One kind of stand. Each function takes its recipe first."""

    recipes: Callable[[Any], list[Recipe]]  # of the plants to grow
    cut: Callable[[Any, list[Built]], Steps[Cut]]  # those as prototypes
    # Refuses unusable ground before anything is grown, and returns what plants the pool on it.
    survey: Callable[[Any], Callable[[Pool], Steps[tuple[Layout, dict[str, Any]]]]]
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
        motion = yield from within(bake_pool(plants, recipe.motion, recipe.seed, fps), 0.5, 0.8)
        pool = Pool(made_from, prototypes, real, motion, measures)
    layout, planted = yield from within(planting(pool), 0.8, 0.9)
    builds = _sized(pool, layout)
    crowns = Crowns(layout.position, *(getattr(builds, name) for name in Crowns._fields[1:]))
    shelter = yield from within(attenuation(crowns), 0.9, 1)
    height = float(np.mean(builds.height))
    instances = Planted(layout.prototype, layout.scale[:, 2], layout.turn, shelter, height)
    wind = stand_wind(pool.motion, instances, planter.turns, recipe.motion, recipe.seed, fps)
    report = {"kind": recipe.kind, "seed": recipe.seed, **pool.measures, **planted}
    report |= {
        "instances": len(layout.position),
        "prototypes": len(pool.prototypes),
        "vertices": sum(len(each.mesh.vertices) for each in pool.prototypes),
        "height_m": height,
        "mean_wind_share": float(shelter.mean()),
    }
    return Stand(recipe, pool, layout, builds, shelter, wind, report | wind.report)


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


def at_pool_detail(tree: Recipe) -> Recipe:
    return tree.updated(detail=min(TREE_DETAIL, tree.value("detail")), resolve=False, roots=0)


def _trees(recipe: ForestRecipe | AvenueRecipe) -> list[tuple[str, Recipe]]:
    forest = recipe.plant
    kinds = mix.kinds(forest.species, forest.species_data)
    if len(kinds) * forest.variants > MOST_PROTOTYPES:
        raise PlantSimError(f"species times variants must be at most {MOST_PROTOTYPES}")
    trees: list[tuple[str, Recipe]] = []
    for kind in kinds:
        if isinstance(forest, AvenueParameters):
            size = forest.height / size_of(kind.tree).height or 1
            tree = kind.tree.updated(clearance=forest.clearance or kind.tree.shaping.clearance)
        else:
            size, tree = forest.tree_size, kind.tree
        height = min(max(size_of(tree).height * size, 0.2), 120)
        tree = tree.updated(
            height=height, crown_width=tree.crown_width * size, season=forest.season
        )
        if recipe.value("terrain"):  # One that is made real might stand on a slope.
            tree = tree.updated(roots=0)
        for variant in range(forest.variants):
            seed = int(key(recipe.seed, f"{kind.name} {variant}")) % 2**31
            trees.append((kind.name, TreeRecipe(seed=seed, resolve=recipe.resolve, plant=tree)))
    return trees


def _tree_recipes(recipe: ForestRecipe) -> list[Recipe]:
    return [at_pool_detail(tree) for _, tree in _trees(recipe)]


def _tree_prototypes(recipe: ForestRecipe, grown: list[Built]) -> Steps[Cut]:
    prototypes: list[Prototype] = []
    for tree in grown:
        yield Progress("Thinning leaves", len(prototypes) / len(grown))
        size = tree.measures["height_m"], tree.measures["crown_width_m"]
        prototypes.append(
            tree_prototype(replace(tree.plant, year=None, history={}), tree.mesh, *size)
        )
    return prototypes, _trees(recipe), {}


def _scatter(recipe: ForestRecipe, pool: Pool) -> Steps[tuple[Layout, dict[str, Any]]]:
    forest, shares = recipe.plant, mix.shares(recipe.plant.species)
    species = ints(np.repeat(np.arange(len(shares)), forest.variants))
    radius = floats([prototype.build.radius for prototype in pool.prototypes])
    share = floats(list(shares.values()))[species]
    layout = yield from scatter(forest, radius, species, share, recipe.seed)
    counts = np.bincount(species[layout.prototype], minlength=len(shares)).tolist()
    return layout, {
        "plants": len(layout.position),
        "species": dict(zip(shares, counts, strict=True)),
    }


def _line_up(recipe: AvenueRecipe) -> Callable[[Pool], Steps[tuple[Layout, dict[str, Any]]]]:
    return partial(_lined_up, recipe, avenue.places_along(recipe.plant))


def _lined_up(
    recipe: AvenueRecipe, places: Floats, _: Pool
) -> Steps[tuple[Layout, dict[str, Any]]]:
    yield Progress("Planting", 0)
    share = np.repeat(
        floats(list(mix.shares(recipe.plant.species).values())), recipe.plant.variants
    )
    return avenue.planted(recipe.plant, places, floats(share), recipe.seed), {"plants": len(places)}


def _tile(recipe: FieldRecipe, across: int = 1) -> WheatRecipe:
    """A plot of so many tiles each way."""
    tiling = Tiling.of(recipe.plant)
    size = {"rows": across * tiling.rows, "columns": across * tiling.columns}
    crop = WheatParameters().updated(**recipe.plant.crop.values(), **size, spacing=tiling.spacing)
    return WheatRecipe(seed=recipe.seed, resolve=recipe.resolve, plant=crop)


def _tile_prototypes(recipe: FieldRecipe, grown: list[Built]) -> Steps[Cut]:
    (plot,), tile = grown, _tile(recipe)
    prototypes = yield from tile_prototypes(plot.plant, plot.mesh, Tiling.of(recipe.plant))
    real: Recipe = tile.updated(tolerance=min(tile.plant.tolerance, WheatParameters.tolerance))
    kept = (
        "stage",
        "thermal_time",
        "phyllochron",
        "awn_length_m",
        "lai",
        "green_lai",
        "ears_per_m2",
        "collisions",
    )
    return prototypes, [("Wheat", real)] * len(prototypes), {k: plot.measures[k] for k in kept}


def _drill(recipe: FieldRecipe) -> Callable[[Pool], Steps[tuple[Layout, dict[str, Any]]]]:
    tiling = Tiling.of(recipe.plant)
    return partial(_drilled, tiling, drill(recipe.plant, tiling, recipe.seed))


def _drilled(tiling: Tiling, drilled: Drilled, pool: Pool) -> Steps[tuple[Layout, dict[str, Any]]]:
    across = yield from borders.collisions_per_plant(pool.prototypes[0].plant, tiling, drilled)
    each, count = tiling.columns * tiling.rows, len(drilled.layout.position)
    collisions = pool.measures["collisions"] | {
        "before_per_plant": pool.measures["collisions"]["before"] / (each * TILES**2),
        "across_borders_per_plant": across,
    }
    area = count * math.prod(tiling.size)
    return drilled.layout, {"plants": count * each, "area_m2": area, "collisions": collisions}


def _plot_recipes(recipe: FieldRecipe) -> list[Recipe]:
    return [_tile(recipe, TILES)]


def _swards(recipe: MeadowRecipe) -> list[Recipe]:
    seeds = (int(key(recipe.seed, f"sward {k}")) % 2**31 for k in range(meadow.VARIANTS))
    return [SwardRecipe(seed=seed, plant=recipe.plant.sward) for seed in seeds]


def _sward_prototypes(recipe: MeadowRecipe, grown: list[Built]) -> Steps[Cut]:
    yield Progress("Thinning leaves", 0)
    prototypes = [sward_prototype(each.plant, each.mesh) for each in grown]
    cover = recipe.plant.sward.cover
    return prototypes, [(cover, each.recipe) for each in grown], {"cover": cover}


def _sow(recipe: MeadowRecipe) -> Callable[[Pool], Steps[tuple[Layout, dict[str, Any]]]]:
    return partial(_sown, meadow.sow(recipe.plant, recipe.seed))


def _sown(layout: Layout, _: Pool) -> Steps[tuple[Layout, dict[str, Any]]]:
    yield Progress("Sowing", 0)
    return layout, {"area_m2": len(layout.position) * SPACING**2}


PLANTERS = {
    "meadow": Planter(_swards, _sward_prototypes, _sow, TREE_TURNS),
    "forest": Planter(_tree_recipes, _tree_prototypes, lambda r: partial(_scatter, r), TREE_TURNS),
    "avenue": Planter(_tree_recipes, _tree_prototypes, _line_up, 1),
    "field": Planter(_plot_recipes, _tile_prototypes, _drill, TILE_TURNS),
}
