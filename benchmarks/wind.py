"""How fast wind bakes and plays, and what motion adds to an uncompressed file.

Playing is the evaluation of a frame, without drawing it.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.air.parameters import WindParameters
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.encode.wind.baking import WindBake, bake_wind
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.pipeline.plants import Built, build
from bl_ext.user_default.plantsim.core.pipeline.recipe import TreeRecipe, WheatRecipe
from bl_ext.user_default.plantsim.plantsim_addon.blender import current
from bl_ext.user_default.plantsim.plantsim_addon.physics import bending
from bl_ext.user_default.plantsim.plantsim_addon.plant import plant_object, skeletons
from bl_ext.user_default.plantsim.plantsim_addon.scene import stage
from bl_ext.user_default.plantsim.plantsim_addon.wind import control, modifier
from measure import seconds, show


def grown(name: str, **changes: Any) -> Built:
    recipe: WheatRecipe | TreeRecipe
    if name == "wheat":
        recipe = WheatRecipe().updated(rows=6, columns=6, tillers=3, spacing=0.18)
    else:
        recipe = TreeRecipe(plant=load_species(name))
    return finish(build(recipe.updated(resolve=False, **changes)))


def placed(built: Built) -> Any:
    stage.clear()
    return plant_object.create("Plant", built.plant, built.mesh)


def blow(plant: Any, built: Built, **changes: Any) -> WindBake:
    parameters = WindParameters(**changes)
    bake = finish(bake_wind(built.plant, built.mesh, parameters, 0))
    modifier.apply_wind(
        plant, bake, built.plant.skeleton, control.ensure_wind(current.scene(), 0, 0)
    )
    steer(parameters.wind, 0)
    return bake


def steer(speed: float, direction: float) -> None:
    control.set_wind(control.find_wind(current.scene()), speed, direction)


def playback() -> float:
    """ms for each frame."""

    def play() -> None:
        for frame in range(1, 25):
            current.scene().frame_set(frame)

    return 1000 * seconds(play, 3) / 24


def speed() -> None:
    built = grown("oak", detail=150_000)
    plant = placed(built)
    took = seconds(lambda: blow(plant, built, loop=240))
    vertices = len(plant.data.vertices)
    show(f"oak, {vertices:,} vertices: bake 240 frames into Blender", took, "s", at_most=1)

    built = grown("oak", detail=72_000)
    plant = placed(built)
    count = blow(plant, built).report["keys"]
    title = f"oak, {len(plant.data.vertices):,} vertices, {count} keys: play"
    took = playback()
    show(title, took, "ms/frame", at_most=20)
    show(f"{title}, against the aim", took, "ms/frame", at_most=13)

    built = grown("oak")
    blow(placed(built), built)
    show("the default oak: play", playback(), "ms/frame", at_most=10)

    built = grown("wheat")
    plant = placed(built)
    title = f"108 wheat shoots, {len(plant.data.vertices):,} vertices"
    show(f"{title}: bake into Blender", seconds(lambda: blow(plant, built), 1), "s")
    show(f"{title}: play", playback(), "ms/frame")


def megabytes() -> float:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "plants.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(saved), copy=True, compress=False)
        return saved.stat().st_size / 1e6


def size() -> None:
    """Targets other than the oak's are a fifth of what release 0.2.0 adds."""
    cases: dict[str, tuple[Callable[..., Any], float]] = {
        "the default oak": (partial(api.add_tree, "oak"), 10),
        "an oak of a million vertices": (partial(api.add_tree, "oak", detail=1_000_000), 10),
        "a square metre of wheat": (
            partial(api.add_wheat, rows=8, columns=32, spacing=0.032, row_spacing=0.125),
            59,
        ),
    }
    for title, (add, limit) in cases.items():
        stage.clear()
        plant = add(resolve=False)
        still = megabytes()
        api.add_wind(plant, 5)
        show(f"{title}: wind adds", megabytes() - still, "MB", at_most=limit)

    stage.clear()
    birches = [
        api.add_tree("birch", seed=k, location=(5 * k, 0, 0), resolve=False) for k in range(3)
    ]
    api.add_wind(birches, 5)
    api.add_ignition((0, 0, 5), radius=3, frame=2)
    current.scene().frame_end = 200
    bake: Any = api.simulate(birches)
    moving = megabytes()
    for piece in bake.objects:
        if bent := bending.of(piece):
            skeletons.detach(bent)
            for name in {"plantsim_place", "plantsim_lift"} & set(piece.data.attributes.keys()):
                piece.data.attributes.remove(piece.data.attributes[name])
    show("three burning birches: motion adds", moving - megabytes(), "MB", at_most=36)


if __name__ == "__main__":
    speed()
    size()
