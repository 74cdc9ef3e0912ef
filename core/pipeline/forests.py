"""The pool and the planting of forests and avenues."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps, within
from ..base.randomness import key
from ..foliage.seasons import SUMMER
from ..grow.deadwood.parameters import DeadwoodParameters
from ..grow.sward.parameters import SwardParameters
from ..grow.tree.parameters import TreeParameters
from ..grow.tree.size import breast_height, size_of
from ..grow.tree.summary import diameter_at
from ..stand import avenue, mix, woods
from ..stand.layout import Layout
from ..stand.parameters import ForestParameters
from ..stand.prototypes import TREE_DETAIL, Prototype
from ..stand.scatter import scatter
from ..stand.structures import STRUCTURES, Layer, Member, members_of
from ..stand.understorey import Crowns, Floor, floor_of, understorey
from ..stand.yields import HECTARE
from .recipe import AvenueRecipe, DeadwoodRecipe, ForestRecipe, Recipe, SwardRecipe, TreeRecipe

MOST_TREE_PROTOTYPES = 48
_PARK_VARIANTS = 3
_UNDER_TREES = 0.3  # of the open wind, in which what lives there is baked
_WOOD_ROOTS = 0.7


class Planting(NamedTuple):
    layout: Layout
    report: dict[str, Any]
    layers: Ints | None = None  # of each prototype
    floor: Floor | None = None


PlantPool = Callable[[list[Prototype]], Steps[Planting]]
Named = list[tuple[str, Recipe]]


def at_pool_detail(real: Recipe) -> Recipe:
    if not real.has_species:
        return real
    # A wood is seen from inside, and has many small trees.
    is_in_wood = real.value("bole") or real.motion.wind_exposure < 1
    most = np.clip(1000 * real.value("height"), 5000, TREE_DETAIL) if is_in_wood else TREE_DETAIL
    roots = real.value("roots") if real.value("bole") else 0
    return real.updated(detail=min(int(most), real.value("detail")), roots=roots)


def forest_recipes(recipe: ForestRecipe) -> Named:
    forest = recipe.plant
    if forest.structure not in STRUCTURES:
        kinds = mix.kinds(forest.species, forest.species_data)
        return _open_grown(recipe, [(kind, forest.tree_size) for kind in kinds])
    _require_few(len(mix.shares(forest.species)), forest.variants)
    named: Named = []
    for member in members_of(forest):
        earlier = sum(name == member.name for name, _ in named)
        named.append((member.name, _recipe_of(member, recipe, f"{member.name} {earlier}")))
    return named


def avenue_recipes(recipe: AvenueRecipe) -> Named:
    row, sized = recipe.plant, []
    for kind in mix.kinds(row.species, row.species_data):
        tree = kind.tree.updated(clearance=row.clearance or kind.tree.shaping.clearance)
        sized.append((kind._replace(tree=tree), row.height / size_of(kind.tree).height or 1))
    return _open_grown(recipe, sized)


def _require_few(species: int, variants: int) -> None:
    if species * max(variants, 1) > MOST_TREE_PROTOTYPES:
        raise PlantSimError(f"species times variants must be at most {MOST_TREE_PROTOTYPES}")


def _open_grown(recipe: Recipe, sized: list[tuple[mix.Species, float]]) -> Named:
    trees, variants = Named(), recipe.value("variants") or _PARK_VARIANTS
    _require_few(len(sized), variants)
    for kind, size in sized:
        height = min(max(size_of(kind.tree).height * size, 0.2), 120)
        tree = kind.tree.updated(
            height=height, crown_width=kind.tree.crown_width * size, season=recipe.value("season")
        )
        if recipe.value("terrain"):  # One that is made real might stand on a slope.
            tree = tree.updated(roots=0)
        for variant in range(variants):
            seed = int(key(recipe.seed, f"{kind.name} {variant}")) % 2**31
            trees.append((kind.name, TreeRecipe(seed=seed, resolve=recipe.resolve, plant=tree)))
    return trees


def _recipe_of(member: Member, forest: ForestRecipe, purpose: str) -> Recipe:
    real: Recipe
    match member.plant:
        case TreeParameters() as tree:
            has_roots = member.layer < Layer.SUPPRESSED and not forest.value("terrain")
            tree = tree.updated(roots=_WOOD_ROOTS * has_roots * tree.footing.roots)
            real = TreeRecipe(resolve=forest.resolve, plant=tree)
        case DeadwoodParameters() as wood:
            real = DeadwoodRecipe(plant=wood)
        case SwardParameters() as sward:
            real = SwardRecipe(plant=sward)
    exposure = _UNDER_TREES if member.layer > Layer.SUPPRESSED else 1
    return real.updated(seed=int(key(forest.seed, purpose)) % 2**31, wind_exposure=exposure)


def survey_forest(recipe: ForestRecipe) -> PlantPool:
    forest = recipe.plant
    if forest.structure not in STRUCTURES:
        return partial(_parkland, forest, recipe.seed)
    members = members_of(forest)
    return partial(
        _wood, forest, recipe.seed, members, woods.surveyed(forest, members, recipe.seed)
    )


def survey_avenue(recipe: AvenueRecipe) -> PlantPool:
    return partial(_lined_up, recipe, avenue.places_along(recipe.plant))


def _parkland(forest: ForestParameters, seed: int, pool: list[Prototype]) -> Steps[Planting]:
    shares = mix.shares(forest.species)
    species = ints(np.repeat(np.arange(len(shares)), len(pool) // len(shares)))
    radius, share = floats([each.build.radius for each in pool]), floats(list(shares.values()))
    layout = yield from scatter(forest, radius, species, share[species], seed)
    return Planting(layout, _counts(forest, species[layout.prototype]))


def _counts(forest: ForestParameters, species: Ints) -> dict[str, Any]:
    names = mix.shares(forest.species)
    counts = np.bincount(species, minlength=len(names)).tolist()
    return {"plants": len(species), "species": dict(zip(names, counts, strict=True))}


def _wood(
    forest: ForestParameters,
    seed: int,
    members: list[Member],
    wood: woods.Wood,
    pool: list[Prototype],
) -> Steps[Planting]:
    needled = [each.plant.values().get("evergreen", False) for each in members]
    sizes = [(0.93 * each.build.radius, each.build.height, _summer_leaves(each)) for each in pool]
    crowns = Crowns._make(floats(np.c_[sizes, needled].T))
    trees = yield from within(woods.planted(forest, wood, members, crowns.radius, seed), 0, 0.5)
    floor, cover = yield from within(floor_of(forest, wood, trees, crowns), 0.5, 0.7)
    under = yield from within(understorey(forest, wood, members, trees, floor, seed), 0.7, 1)
    layout, layers = Layout.joined([trees, *under]), ints([each.layer for each in members])
    stout = floats([diameter_at(p.plant.skeleton, breast_height(p.build.height)) for p in pool])
    diameter = stout[trees.prototype] * trees.scale[:, 0]
    counts = np.bincount(layers[layout.prototype], minlength=Layer.GRASS).tolist()
    report = _counts(forest, ints([each.species for each in members])[trees.prototype]) | {
        "structure": forest.structure,
        "age_years": members[0].plant.value("age"),
        "area_m2": wood.site.area,
        "stems_per_ha": len(diameter) / wood.site.area * HECTARE,
        "dbh_m": float(np.sqrt(np.mean(diameter**2))),
        "canopy_cover": cover,
        "floor_light": float(np.average(floor.light, weights=wood.site.wooded)),
        "layers": {each.name.lower(): count for each, count in zip(Layer, counts, strict=False)},
    }
    has_floor = forest.layers.litter or forest.layers.ground_cover
    return Planting(layout, report, layers, floor if has_floor else None)


def _summer_leaves(prototype: Prototype) -> float:
    """m². What grows under a tree does not depend on the season in which it is seen."""
    plant = prototype.plant
    if plant.year and (plant.year.span[:, 2] < 2).mean() > 0.5:
        return float(
            plant.year.in_season(SUMMER).surface_area()[plant.organs.shape] @ plant.organs.scale**2
        )
    return float(plant.organs.area.sum())


def _lined_up(recipe: AvenueRecipe, places: Floats, _: list[Prototype]) -> Steps[Planting]:
    yield Progress("Planting", 0)
    share = np.repeat(
        floats(list(mix.shares(recipe.plant.species).values())), recipe.plant.variants
    )
    return Planting(
        avenue.planted(recipe.plant, places, floats(share), recipe.seed), {"plants": len(places)}
    )
