"""PlantSim for scripts: `from bl_ext.user_default.plantsim import api`.

Keywords are the parameters of docs/parameters.md. Bad input raises `PlantSimError` and changes
nothing. Every long call takes `progress`, which is given a `Progress` now and then, and cancels
the call by raising.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, cast

import bpy

from ..core.base.arrays import Floats, Ints
from ..core.base.errors import PlantSimError
from ..core.base.files import write_text
from ..core.base.progress import Progress, finish
from ..core.encode.gltf.parameters import ExportParameters
from ..core.grow.tree.species import preset_text, species_names
from ..core.io.coco import gather_coco, write_coco
from ..core.io.labels import Box, Labels
from ..core.io.picture import Picture
from ..core.measure.parameters import SwayParameters
from ..core.motion.physics.world import Effect, World
from ..core.pipeline.plants import SIGNATURE
from ..core.pipeline.recipe import (
    NEW_FOREST,
    FieldRecipe,
    MeadowRecipe,
    Recipe,
    WheatRecipe,
)
from .blender import current
from .export import fbx, geometry, gltf, keyframes, tables
from .export import objects as game_objects
from .growing import ageing, members, planting, plants, pruning, scans, sources, timelapses, winds
from .growing.limb_calls import (
    bend_limb,
    draw_limb,
    lengthen_limb,
    limb_at,
    limb_line,
    remove_limb,
    thicken_limb,
)
from .growing.plots import report_of as plot_report
from .physics import bakes, events, settings, simulation
from .physics.events import add_cut, add_debris, add_ignition, add_rain, add_tug
from .plant import own_bark, plots, records
from .plant.plots import listed as _listed
from .plant.plots import objects_in as _objects
from .recordings import jobs, pictures
from .scene import collisions, labelling, rendering, stage
from .scene.field_calls import add_soil, render_photo
from .scene.light_calls import canopy_light, clear_light
from .wind import control

__all__ = [
    "Box",
    "Effect",
    "Labels",
    "PlantSimError",
    "Progress",
    "World",
    "add_avenue",
    "add_climber",
    "add_cut",
    "add_debris",
    "add_field",
    "add_forest",
    "add_ground",
    "add_hedge",
    "add_ignition",
    "add_meadow",
    "add_obstacle",
    "add_rain",
    "add_scan",
    "add_soil",
    "add_stage",
    "add_timelapse",
    "add_tree",
    "add_tug",
    "add_wheat",
    "add_wind",
    "aim_camera",
    "aim_sun",
    "apply_sway",
    "bend_limb",
    "canopy_light",
    "check_collisions",
    "clear_light",
    "clear_scene",
    "clear_simulation",
    "clear_wind",
    "convert_to_keyframes",
    "draw_limb",
    "export_fbx",
    "export_geometry",
    "export_gltf",
    "gather_coco",
    "grow",
    "in_view",
    "lengthen_limb",
    "limb_at",
    "limb_line",
    "make_game_asset",
    "make_real",
    "measure_sway",
    "parameters",
    "prune",
    "regrow",
    "remove_limb",
    "render",
    "render_labels",
    "render_photo",
    "report",
    "save",
    "save_preset",
    "shelter",
    "simulate",
    "species_names",
    "thicken_limb",
    "trees_of",
    "use_bark_textures",
    "write_coco",
    "write_cylinders",
    "write_inventory",
    "write_organ_table",
]

Watch = Callable[[Progress], object] | None
Scan = str | Path | bpy.types.Object | Floats
Plants = bpy.types.Object | Iterable[bpy.types.Object]


def add_wheat(
    *,
    name: str = "Wheat",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Grow a plot of wheat."""
    return _add(WheatRecipe(), name, location, progress, parameters)


def add_tree(
    species: str | Path | None = None,
    *,
    name: str | None = None,
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Grow a tree from a species' name or a preset file, or from a `grammar`. By default an oak."""
    title, recipe = sources.tree(species, parameters.get("grammar"))
    return _add(recipe, name or title, location, progress, parameters)


def add_scan(
    source: Scan | Sequence[Scan],
    species: str | Path | None = None,
    *,
    name: str | None = None,
    location: Sequence[float] | None = None,
    labelled: str | Path | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Reconstruct trees from scan files, mesh or point cloud objects, or (n, 3) points.

    Returns the tree or, if there are several, their plot: a terrain whose children they are.
    `species` gives leaves, bark and wood. `up`, `unit`, `tolerance`, `content` and `tree_ids` say
    how to read the points, and `labelled` names a .las or .laz for them with their trees' numbers.
    What is made from an object stands in that object; anything else at the origin.
    """
    if location is not None:
        sources.standing_at(location)
    found = finish(scans.finding(source, species, parameters), progress)
    place = found.location if location is None else tuple(location)
    found = found._replace(name=name or found.name, location=place)
    adding = scans.adding_labelled(found, Path(labelled)) if labelled else scans.adding(found)
    made: bpy.types.Object = finish(adding, progress)
    return made


def trees_of(plot: bpy.types.Object) -> list[bpy.types.Object]:
    """The trees of a scanned plot, in the order of its inventory."""
    return plots.trees_of(plot)


def add_forest(
    *,
    name: str = "Forest",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Plant a forest. Its mesh has a vertex for each tree, and then for each shrub or log."""
    return _add(NEW_FOREST, name, location, progress, parameters)


def add_field(
    *,
    name: str = "Field",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Drill a field of wheat. Its mesh has a vertex for each tile of a few plants."""
    return _add(FieldRecipe(), name, location, progress, parameters)


def add_meadow(
    terrain: bpy.types.Object | None = None,
    *,
    name: str = "Meadow",
    location: Sequence[float] = (0, 0, 0),
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Cover a mesh, or else a plain, with long grass, lawn or ferns. Each vertex is a patch."""
    return _add(MeadowRecipe(), name, location, progress, {"terrain": terrain} | parameters)


def add_hedge(
    curve: bpy.types.Object,
    species: str | Path = "beech",
    *,
    name: str | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Plant a hedge along a curve or, as topiary, in a closed mesh."""
    return _plant(planting.hedge(curve, species), name, progress, parameters)


def add_avenue(
    curve: bpy.types.Object,
    species: str | Path | Sequence[str] = "maple",
    *,
    name: str | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Plant a row of trees along a curve. Its mesh has a vertex for each."""
    return _plant(planting.avenue(curve, species), name, progress, parameters)


def add_climber(
    mesh: bpy.types.Object,
    species: str | Path = "ivy",
    *,
    name: str | None = None,
    location: Sequence[float] | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Grow a climber over a mesh, from `location` or else from the mesh's foot."""
    return _plant(planting.climber(mesh, species, location), name, progress, parameters)


def shelter(stand: bpy.types.Object, direction: float) -> Floats:
    """For each vertex of a stand, its share of a wind that blows toward `direction` degrees."""
    return members.shelter(stand, direction)


def in_view(stand: bpy.types.Object, camera: bpy.types.Object | None = None) -> Ints:
    """The vertices of a stand whose plants the camera, by default the scene's, may see."""
    return members.seen_by(stand, camera or current.scene().camera)


def make_real(stand: bpy.types.Object, index: int, *, progress: Watch = None) -> bpy.types.Object:
    """Replace the instance on a stand's vertex with an ordinary plant at full detail."""
    plant: bpy.types.Object = finish(members.making_real(stand, index), progress)
    return plant


def regrow(
    plant: bpy.types.Object,
    *,
    discard_edits: bool = False,
    new_individual: bool = False,
    progress: Watch = None,
    **changes: Any,
) -> None:
    """Change a plant's parameters. Its transform, modifiers, materials and wind stay.

    `wind` and `wind_direction` steer the Wind object too. If this version would grow the plant
    into another individual, that takes `new_individual`.
    """
    recipe = plants.changed(plant, records.recipe_of(plant), changes, reread=True)
    consent = {"discard_edits": discard_edits, "new_individual": new_individual}
    finish(plants.regrowing(plant, recipe, **consent), progress)
    winds.steer_to(plant, changes)


def grow(
    trees: Plants,
    years: float,
    *,
    discard_edits: bool = False,
    new_individual: bool = False,
    progress: Watch = None,
) -> None:
    """Let trees grow on from what they are, sharing the light with the scene's other trees."""
    consent = {"discard_edits": discard_edits, "new_individual": new_individual}
    finish(ageing.growing_on(_listed(trees), years, **consent), progress)


def add_timelapse(tree: bpy.types.Object, *, progress: Watch = None) -> None:
    """Give a tree the custom property `age`, which takes it back through its own growth."""
    finish(timelapses.adding(_listed(tree)[0]), progress)


def add_wind(
    targets: Plants,
    speed: float | None = None,
    direction: float | None = None,
    *,
    progress: Watch = None,
    **parameters: Any,
) -> bpy.types.Object:
    """Bake or rebake plants for the scene's wind, and return the Wind object.

    `speed` (m/s) and `direction` (degrees from +X) steer that object first.
    """
    finish(winds.baking(_listed(targets), speed, direction, **parameters), progress)
    wind: bpy.types.Object = control.find_wind(current.scene())
    return wind


def clear_wind(targets: Plants) -> None:
    """Restore the rest shape. The user's own shape keys and drivers stay."""
    finish(winds.clearing(*_listed(targets)))


def prune(
    plant: bpy.types.Object,
    cutter: bpy.types.Object | None = None,
    *,
    height: float | None = None,
    discard_edits: bool = False,
    progress: Watch = None,
) -> None:
    """Cut off for good what grows through a mesh's surface, or through a height of the plant's."""
    surface = pruning.surface_for(plant, cutter, height)
    finish(pruning.pruning(plant, surface, discard_edits=discard_edits), progress)


def use_bark_textures(
    plants: Plants, path: str | Path, *, size: float = 1.0, depth: float = 0.02
) -> bpy.types.Material:
    """Give plants bark from a set of pictures: its folder, or any one of its files.

    The pictures span `size` metres of bark across, and their height map `depth` metres.
    """
    material: bpy.types.Material = own_bark.use(_listed(plants), Path(path).absolute(), size, depth)
    return material


def add_obstacle(meshes: Plants) -> None:
    """Make simulated wood collide with these objects, as they move and deform."""
    events.give_roles(_objects(meshes), "obstacle")


def add_ground(meshes: Plants) -> None:
    """Make simulated wood fall onto these objects, instead of a level floor."""
    events.give_roles(_objects(meshes), "ground")


def simulate(
    targets: Plants, *, effects: Iterable[Effect] = (), progress: Watch = None, **parameters: Any
) -> bpy.types.Collection:
    """Simulate plants over the scene's frames, with its events and wind and any other `effects`.

    Returns the bake, which stands in for the plants. Keywords override the scene's settings.
    """
    chosen = settings.of(current.scene()).updated(**parameters)
    baking = simulation.simulating(_listed(targets), chosen, effects)
    baked: bpy.types.Collection = finish(baking, progress)
    return baked


def clear_simulation(targets: Plants | None = None) -> None:
    """Remove the bakes of these plants or pieces, by default all, and show the plants again."""
    everything = bakes.tokens_in(current.scene())
    bakes.clear(everything if targets is None else map(bakes.token_of, _listed(targets)))


def measure_sway(
    recording: str | Path | bpy.types.MovieClip,
    *,
    depth: str | Path | None = None,
    plot: str | Path | None = None,
    progress: Watch = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Find frequency and damping in a video, an image sequence, a table or a clip's tracks.

    Returns the report. Its `frequency_hz` is None if there is no usable peak, and `note` says why.
    `depth` names the depth frames of a film, and `plot` a .png to draw trace and spectrum in.
    """
    chosen = SwayParameters().updated(**parameters)
    measured = finish(jobs.measuring(recording, depth, chosen), progress)
    if plot is not None:
        pictures.write_plot(measured, Path(plot).absolute())
    return measured.report()


def apply_sway(
    plant: bpy.types.Object,
    frequency: float | None,
    damping: float | None = None,
    *,
    branches: Iterable[int] | Literal["selected"] | None = None,
    progress: Watch = None,
) -> None:
    """Give a plant a measured frequency (Hz) and damping ratio, and rebake any wind that it has.

    With `branches`, only those get them: `organ_id`s, or "selected" for those with selected faces.
    """
    finish(jobs.applying(plant, frequency or 0, damping or 0, branches), progress)


def export_gltf(
    targets: Plants, path: str | Path, *, progress: Watch = None, **options: Any
) -> dict[str, Any]:
    """Write plants to a .glb with foliage, baked materials and motion over the scene's frames.

    Returns the file's size, and each plant's vertices, morph targets or bones, and motion error.
    """
    chosen = ExportParameters().updated(**options)
    return finish(gltf.exporting(Path(path).absolute(), _listed(targets), chosen), progress)


def export_fbx(
    targets: Plants, path: str | Path, *, progress: Watch = None, **options: Any
) -> dict[str, Any]:
    """Write plants to an .fbx as levels of detail with their textures. Returns as `export_gltf`."""
    chosen = ExportParameters().updated(**options)
    return finish(fbx.exporting(Path(path).absolute(), _listed(targets), chosen), progress)


def make_game_asset(
    targets: Plants, *, folder: str | Path | None = None, progress: Watch = None, **options: Any
) -> bpy.types.Collection:
    """Put ordinary objects with image materials in the plants' places, and hide the plants.

    The pictures are saved in `folder`, by default `textures` beside the .blend.
    """
    chosen, place = ExportParameters().updated(**options), folder and Path(folder).absolute()
    steps = game_objects.making(_listed(targets), chosen, place or None)
    made: bpy.types.Collection = finish(steps, progress)[0]
    return made


def export_geometry(targets: Plants, path: str | Path, *, progress: Watch = None) -> dict[str, Any]:
    """Write plants at rest to a .ply, .obj or Caribu's .can, with the ids of their organs."""
    return finish(geometry.exporting(Path(path).absolute(), _listed(targets)), progress)


def convert_to_keyframes(targets: Plants) -> None:
    """Replace the wind with shape keys on the mesh, keyframed over the scene's frames."""
    finish(keyframes.converting(_listed(targets)))


def check_collisions(
    targets: Plants, *, progress: Watch = None
) -> list[tuple[tuple[str, int], tuple[str, int]]]:
    """The organs of any meshes that cross, each as (object name, organ_id). Selects their faces."""
    return finish(collisions.checking(_listed(targets)), progress).pairs


def parameters(plant: bpy.types.Object) -> dict[str, Any]:
    """All of a plant's parameters, by name."""
    return records.recipe_of(plant).values()


def report(plant: bpy.types.Object | bpy.types.Collection) -> dict[str, Any]:
    """The measures of a plant as it was grown, of a plot or of a bake, which `--report` writes."""
    if isinstance(plant, bpy.types.Collection):
        return bakes.report_of(plant)
    if plots.is_plot(plant):
        return plot_report(plant)
    recipe, measures = records.recipe_of(plant), records.report_of(plant)
    measures.pop(SIGNATURE, None)
    if not recipe.is_stand and "collisions" not in measures:
        measures["collisions"] = collisions.count(plant)
    return measures


def write_organ_table(plant: bpy.types.Object, path: str | Path) -> None:
    """Write a CSV row for each organ of a wheat plot, as it was grown."""
    finish(tables.writing_organs(plant, Path(path)))


def write_cylinders(plant: bpy.types.Object, path: str | Path) -> None:
    """Write a CSV row for each segment of a scanned tree or plot, in each tree's own frame."""
    finish(tables.writing_cylinders(plant, Path(path)))


def write_inventory(scan: bpy.types.Object, path: str | Path) -> None:
    """Write a CSV row for each tree of a scanned plot, or for one scanned tree."""
    tables.write_inventory(scan, Path(path))


def save_preset(plant: bpy.types.Object, path: str | Path) -> None:
    """Write a tree's parameters as a preset file, which `add_tree` takes in place of a species."""
    recipe = records.recipe_of(plant)
    if recipe.kind != "tree":
        raise PlantSimError(f"{plant.name!r} is not a grown tree, and only those have presets")
    write_text(
        Path(path),
        preset_text(cast(Any, recipe.plant.updated(neighbours=None, edits=None, terrain=None))),
    )


def clear_scene() -> None:
    """Start an empty file, without the cube, light and camera that Blender opens with."""
    stage.clear()


def add_stage(targets: Plants, *, all_round: bool = False, **picture: Any) -> bpy.types.Object:
    """Add ground, sky, sun and a camera that frames the plants, and set up rendering.

    With `all_round`, the picture has room for each plant to turn about its own vertical.
    """
    subjects = _listed(targets)
    kinds = {records.recipe_of(plant).kind for plant in subjects}
    crop = kinds <= {"wheat", "field"}
    if not any(len(cast(Any, plant.data).vertices) for plant in subjects):
        raise PlantSimError("these plants have no vertices left to look at")
    rendering.configure(Picture().updated(**picture))
    terrains = list(dict.fromkeys(filter(None, map(plots.plot_of, subjects))))
    elevation = (
        stage.FROM_ABOVE
        if crop or terrains or kinds & {"forest"} or kinds == {"meadow"}
        else stage.EYE_LEVEL
    )
    camera: bpy.types.Object = stage.dress(
        subjects + terrains, soil=crop, elevation=elevation, all_round=all_round
    )
    return camera


def aim_camera(eye: Sequence[float], target: Sequence[float], lens: float = 50) -> bpy.types.Object:
    """Put the scene's camera at `eye`, looking at `target` through a lens of so many mm."""
    start, end = (sources.standing_at(point).translation for point in (eye, target))
    camera: bpy.types.Object = stage.aim_camera(start, end, lens)
    return camera


def aim_sun(azimuth: float, elevation: float) -> bpy.types.Object:
    """Move the stage's sun to so many degrees anticlockwise from +X, and above the horizon."""
    sun: bpy.types.Object = stage.aim_sun(azimuth, elevation)
    return sun


def render(path: str | Path) -> None:
    """Render the current frame to a .png or .jpg, or the scene's frames to an .mp4."""
    rendering.render(Path(path).absolute())


def render_labels(plant: bpy.types.Object) -> Labels:
    """The organ of a plant that the camera sees at each pixel's centre, in the current frame."""
    return labelling.labels_of(plant)


def save(path: str | Path) -> None:
    """Write the scene to a .blend, which plays and renders without PlantSim."""
    stage.save(Path(path).absolute())


def _add(
    recipe: Recipe, name: str, location: Sequence[float], progress: Watch, given: dict[str, Any]
) -> bpy.types.Object:
    recipe = plants.as_given(recipe, given, location)
    plant: bpy.types.Object = finish(plants.adding(recipe, name, location), progress)
    return plant


def _plant(
    found: planting.Planting, name: str | None, progress: Watch, given: dict[str, Any]
) -> bpy.types.Object:
    return _add(found.recipe, name or found.name, found.location, progress, found.given | given)
