"""From a recipe to a finished plant: grow, mesh, untangle, assemble, shape and bake.

Only `grow` runs a grower. The later stages also take a plant that was stored long ago.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..base.progress import Progress, Steps, within
from ..collide.parting import parted
from ..collide.untangle import untangle
from ..encode.wind.baking import WindBake, bake_wind, require_bakeable
from ..grow.growers import GROWERS
from ..mesh.assemble import assemble, organ_vertex_count
from ..mesh.bark.meshing import STEM_BUDGET, mesh_bark, mesh_rooted
from ..mesh.bark.scars import scarred
from ..mesh.plant_mesh import PlantMesh
from ..mesh.surface import Surface
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from .recipe import Recipe
from .replay import replayed

SIGNATURE = "signature"  # in the measures: that of the skeleton, as its grower returned it


@dataclass(frozen=True, eq=False)
class Built:
    recipe: Recipe
    plant: Plant
    mesh: PlantMesh
    measures: dict[str, Any]  # of the plant at rest, as JSON data
    wind: WindBake | None = None

    @property
    def report(self) -> dict[str, Any]:
        report = {"kind": self.recipe.kind, "seed": self.recipe.seed, **self.measures}
        report.pop("wind", None)
        if self.wind is not None:
            report["wind"] = self.wind.report
            report |= {name: self.wind.report[name] for name in ("frequency_hz", "damping_ratio")}
        return report


def build(recipe: Recipe, fps: float = 24.0) -> Steps[Built]:
    split = 0.7 if recipe.motion.wind else 1.0
    built = yield from within(grow(recipe, fps), 0, split)
    return (yield from within(in_wind(built, fps), split, 1))


def grow(recipe: Recipe, fps: float = 24.0, younger: Plant | None = None) -> Steps[Built]:
    """The plant at rest, from its seed or from a `younger` self."""
    recipe, grower = recipe.self_contained(), GROWERS[recipe.kind]
    yield Progress("Growing", 0)
    if recipe.motion.wind:  # A wind that cannot be baked is refused first.
        require_bakeable(recipe.motion, fps)
    growing = grower.grow(recipe.plant, recipe.seed)
    if younger and grower.grow_on:
        growing = grower.grow_on(recipe.plant, recipe.seed, younger)
    plant = yield from within(growing, 0, 0.2)
    measures: dict[str, Any] = {SIGNATURE: signature(plant.skeleton)}
    bark = Surface.none()
    if recipe.resolve:
        plant = yield from within(parted(plant), 0.2, 0.2)
    if plant.skeleton.is_wood.any():
        yield Progress("Meshing bark", 0.2)
        budget = recipe.value("detail") - organ_vertex_count(plant)
        if recipe.kind == "hedge":  # However long it is, its leaves must close its surface.
            budget = max(budget, 4 * STEM_BUDGET * int(plant.skeleton.is_stem.sum()))
        bark = bark_of(plant, budget, recipe.value("welded"))
    # Counting a tree's collisions takes longer than growing it, so that waits until it is asked.
    if recipe.resolve or recipe.kind == "wheat":
        # Shoots are parted with all their leaves on, and so stay where they are in every season.
        whole = replace(plant, shapes=plant.year.shapes) if plant.year else plant
        whole, collisions = yield from within(untangle(whole, bark, recipe.resolve), 0.25, 0.9)
        plant = replace(whole, shapes=plant.shapes) if plant.year else whole
        measures["collisions"] = collisions.report
    yield Progress("Assembling", 0.9)
    mesh = assemble(plant, bark)
    yield Progress("Assembling", 0.93)
    measures |= measure(recipe, plant, mesh, {})
    built = Built(recipe, plant, mesh, measures)
    return reshaped(built, *(yield from within(replayed(recipe, plant, mesh), 0.95, 1)))


def bark_of(plant: Plant, budget: int, welded: bool) -> Surface:
    """With its roots and scars."""
    skeleton, roots = plant.skeleton, plant.roots
    bark = (
        mesh_rooted(skeleton, roots, budget, welded)
        if roots
        else mesh_bark(skeleton, budget, welded)
    )
    return scarred(bark, skeleton, plant.scars) if plant.scars and len(bark.girth) else bark


def reshaped(whole: Built, plant: Plant, mesh: PlantMesh) -> Built:
    """What edits or cuts have made of it, measured anew."""
    measures = whole.measures
    if plant is not whole.plant:
        measures = measures | measure(whole.recipe, plant, mesh, measures)
    return Built(whole.recipe, plant, mesh, measures)


def measure(
    recipe: Recipe, plant: Plant, mesh: PlantMesh, unpruned: dict[str, Any]
) -> dict[str, Any]:
    summary = GROWERS[recipe.kind].summary(plant, recipe.plant, unpruned)
    return summary | {"vertices": len(mesh.vertices)}


def in_wind(built: Built, fps: float) -> Steps[Built]:
    """The same plant, with its recipe's wind baked."""
    recipe = built.recipe
    if not recipe.motion.wind:
        return replace(built, wind=None)
    wind = yield from bake_wind(built.plant, built.mesh, recipe.motion, recipe.seed, fps)
    return replace(built, wind=wind)


def signature(skeleton: Skeleton) -> list[float]:
    """A few numbers that differ between individuals: nodes, thickness, centre and spread."""
    spread = skeleton.position.std(axis=0)
    centre = skeleton.position.mean(axis=0) + spread.sum()  # kept clear of 0, to compare by ratio
    return [len(skeleton), float(skeleton.radius.sum()), *centre.tolist(), float(spread.sum())]


def signature_today(recipe: Recipe) -> Steps[list[float]]:
    """That of the skeleton which this release grows from the recipe."""
    bare = recipe.updated(leaves=False) if "leaves" in recipe.values() else recipe
    return signature((yield from GROWERS[recipe.kind].grow(bare.plant, recipe.seed)).skeleton)
