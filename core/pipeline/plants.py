"""From a recipe to a finished plant: grow, mesh, untangle, assemble, prune and bake."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..base.arrays import Floats
from ..base.attachments import Geometry
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps, within
from ..collide.untangle import Collisions, untangle
from ..encode.wind.baking import WindBake, affordable_keys, bake_wind
from ..grow.scan.grower import grow_scan
from ..grow.scan.wood import ScannedWood, wood_measures
from ..grow.tree.grower import grow_tree
from ..grow.tree.summary import tree_summary
from ..grow.wheat.grower import grow_wheat
from ..grow.wheat.summary import wheat_summary
from ..mesh.assemble import PlantMesh, assemble, organ_vertex_count
from ..mesh.bark.meshing import mesh_bark
from ..mesh.pruning import bark_of, pruned, pruned_skeleton
from ..mesh.surface import Surface
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from ..spatial.crossings import crossings
from .recipe import PrunableRecipe, Recipe, ScanRecipe, WheatRecipe, WoodyRecipe

_SAMPLE_SIDE = 5  # plants
_SAMPLE_SURE = 0.85  # A plot has at least this share of the vertices that its sample suggests.


@dataclass(frozen=True, eq=False)
class Built:
    recipe: Recipe
    plant: Plant
    bark: Surface
    mesh: PlantMesh
    measures: dict[str, Any]  # of the plant at rest, as JSON data
    wind: WindBake | None = None
    unpruned: Built | None = None  # if it is pruned

    @property
    def report(self) -> dict[str, Any]:
        report = {"kind": self.recipe.kind, "seed": self.recipe.seed, **self.measures}
        if self.wind is not None:
            report["wind"] = self.wind.report
            report |= {name: self.wind.report[name] for name in ("frequency_hz", "damping_ratio")}
        return report


def build(recipe: Recipe, fps: float = 24.0, *, earlier: Built | None = None) -> Steps[Built]:
    """Make a recipe's plant. An `earlier` one that differs in wind or pruning is not regrown."""
    windy = recipe.motion.wind > 0
    split = 0.7 if windy else 1.0
    if earlier is None or earlier.recipe.still() != recipe.still():
        if windy:
            affordable_keys((yield from _fewest_vertices(recipe)), recipe.motion, fps)
        pruning = recipe.pruning if isinstance(recipe, PrunableRecipe) else None
        whole = recipe.still().updated(pruning=None) if pruning else recipe.still()
        earlier = earlier and (earlier.unpruned or earlier)
        if earlier is None or earlier.recipe.still() != whole:
            earlier = yield from within(_at_rest(whole), 0, 0.95 * split)
        if pruning:
            earlier = yield from within(_pruned(earlier, pruning), 0.95 * split, split)
    wind = None
    if windy:
        baking = bake_wind(earlier.plant, earlier.mesh, recipe.motion, recipe.seed, fps)
        wind = yield from within(baking, split, 1)
    return replace(earlier, recipe=recipe, wind=wind)


def _fewest_vertices(recipe: Recipe) -> Steps[int]:
    """Judged from a few plants, so that a plot too large for wind is refused before it is grown."""
    plants = recipe.plant.rows * recipe.plant.columns if isinstance(recipe, WheatRecipe) else 1
    if plants <= 4 * _SAMPLE_SIDE**2:
        return 1
    assert isinstance(recipe, WheatRecipe)
    few = recipe.plant.updated(rows=_SAMPLE_SIDE, columns=_SAMPLE_SIDE)
    sample = yield from within(grow_wheat(few, recipe.seed), 0, 0)
    return int(_SAMPLE_SURE * organ_vertex_count(sample) * plants / _SAMPLE_SIDE**2) or 1


def _at_rest(recipe: Recipe) -> Steps[Built]:
    yield Progress("Growing", 0)
    if isinstance(recipe, WoodyRecipe):
        if isinstance(recipe, ScanRecipe):
            plant = yield from within(grow_scan(recipe.plant, recipe.seed), 0, 0.2)
        else:
            plant = yield from within(grow_tree(recipe.plant, recipe.seed), 0, 0.2)
        yield Progress("Meshing bark", 0.2)
        meshing = recipe.plant.meshing
        bark = mesh_bark(plant.skeleton, meshing.detail - organ_vertex_count(plant), meshing.welded)
    else:
        assert isinstance(recipe, WheatRecipe)
        plant = yield from within(grow_wheat(recipe.plant, recipe.seed), 0, 0.2)
        bark = Surface.none()

    collisions = None
    # Counting a tree's collisions takes longer than growing it, so that waits until it is asked.
    if recipe.resolve or not isinstance(recipe, WoodyRecipe):
        plant, collisions = yield from within(untangle(plant, bark, recipe.resolve), 0.25, 0.95)
    yield Progress("Assembling", 0.95)
    mesh = assemble(plant, bark)
    yield Progress("Assembling", 0.98)
    measures = (
        ScannedWood.unpacked(recipe.plant.wood).measures if isinstance(recipe, ScanRecipe) else {}
    )
    measures = _summary(recipe, plant) | measures | {"vertices": len(mesh.surface.vertices)}
    if collisions:
        measures["collisions"] = _reported(collisions)
    return Built(recipe, plant, bark, mesh, measures)


def _pruned(whole: Built, cutter: Geometry) -> Steps[Built]:
    skeleton = whole.plant.skeleton
    plant, mesh = yield from pruned(whole.plant, whole.mesh, _cut_places(skeleton, cutter))
    if not len(mesh.surface.face_organ):
        raise PlantSimError("this pruning would leave nothing of the plant")
    measures = whole.measures | _summary(whole.recipe, plant, whole.measures.get("height_m", 0.0))
    if isinstance(whole.recipe, ScanRecipe):
        measures |= wood_measures(plant.skeleton, skeleton)
    measures["vertices"] = len(mesh.surface.vertices)
    bark = bark_of(plant, mesh)
    return Built(whole.recipe, plant, bark, mesh, measures, unpruned=replace(whole, wind=None))


def _cut_places(skeleton: Skeleton, cutter: Geometry) -> Floats:
    tails = skeleton.position[skeleton.below]
    return crossings(tails, skeleton.position, cutter.vertices[cutter.triangles])


def standing_wood(recipe: ScanRecipe) -> Skeleton:
    """A scan's wood after any pruning, without growing its leaves or meshing it."""
    skeleton = ScannedWood.unpacked(recipe.plant.wood).skeleton
    if recipe.pruning is None:
        return skeleton
    return pruned_skeleton(skeleton, _cut_places(skeleton, recipe.pruning))


def _summary(recipe: Recipe, plant: Plant, unpruned_height: float = 0.0) -> dict[str, Any]:
    if isinstance(recipe, WheatRecipe):
        return wheat_summary(plant, recipe.plant)
    return tree_summary(plant, unpruned_height)


def count_collisions(built: Built) -> Steps[dict[str, Any]]:
    """The report's `collisions` for a plant that was not untangled."""
    return _reported((yield from untangle(built.plant, built.bark, resolve=False))[1])


def _reported(collisions: Collisions) -> dict[str, Any]:
    return {key: getattr(collisions, key) for key in ("before", "after", "detect_s", "resolve_s")}
