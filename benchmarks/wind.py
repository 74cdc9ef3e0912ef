"""How fast wind bakes and plays. Playing is the evaluation of a frame, without drawing it."""

from __future__ import annotations

from typing import Any

from bl_ext.user_default.plantsim.core.air.parameters import WindParameters
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.encode.wind.baking import WindBake, bake_wind
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.pipeline.plants import Built, build
from bl_ext.user_default.plantsim.core.pipeline.recipe import TreeRecipe, WheatRecipe
from bl_ext.user_default.plantsim.plantsim_addon.blender import current
from bl_ext.user_default.plantsim.plantsim_addon.plant import plant_object
from bl_ext.user_default.plantsim.plantsim_addon.scene import stage
from bl_ext.user_default.plantsim.plantsim_addon.wind import control, keys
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
    keys.apply_wind(plant, bake, control.ensure_wind(current.scene(), 0, 0))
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

    built = grown("wheat")
    plant = placed(built)
    title = f"108 wheat shoots, {len(plant.data.vertices):,} vertices"
    show(f"{title}: bake into Blender", seconds(lambda: blow(plant, built), 1), "s")
    show(f"{title}: play", playback(), "ms/frame")


if __name__ == "__main__":
    speed()
