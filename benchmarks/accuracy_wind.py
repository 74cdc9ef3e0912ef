"""Wind: frequencies, and error and stretch as measured on Blender's evaluated mesh."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.air.parameters import WindParameters
from bl_ext.user_default.plantsim.core.base.arrays import Floats, floats, ints
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.encode.wind.baking import WindBake
from bl_ext.user_default.plantsim.core.grow.tree.species import species_names
from bl_ext.user_default.plantsim.core.mechanics.modes import main_mode
from bl_ext.user_default.plantsim.core.mesh.skin import bind, skin
from bl_ext.user_default.plantsim.core.motion.modal.sway import simulate
from bl_ext.user_default.plantsim.core.pipeline.plants import Built
from bl_ext.user_default.plantsim.core.plant.organs import OrganKind
from bl_ext.user_default.plantsim.plantsim_addon.blender import current, meshes
from bl_ext.user_default.plantsim.plantsim_addon.plant import foliage
from bl_ext.user_default.plantsim.plantsim_addon.scene import stage
from bl_ext.user_default.plantsim.plantsim_addon.stand import modifier
from measure import show
from wind import blow, grown, placed, steer

CONIFER_SLOPES = {"pine": 2.655}  # Hz·m²/cm
CONIFER_SLOPES |= dict.fromkeys(("cypress", "douglas_fir", "larch", "spruce", "thuja"), 3.4317)
WITHOUT_FIELD_FIGURES = (
    "bamboo",
    "palm",
    "box",
    "elder",
    "hazel",
    "juniper",
    "privet",
)  # no one trunk, or no limbs
FRAMES = 32  # at which the mesh is measured, spread over the loop


def times_in(bake: WindBake) -> Floats:
    return floats(np.arange(FRAMES) * (5**0.5 - 1) / 2 % 1 * bake.period)


def evaluated(plant: Any, bake: WindBake) -> Floats:
    """(frames, vertices, 3) m from the rest mesh."""
    shapes = []
    for frame in 24 * times_in(bake):
        current.scene().frame_set(math.floor(frame), subframe=frame % 1)
        shapes.append(
            meshes.positions(plant.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
        )
    return floats(np.array(shapes) - meshes.positions(plant.data))


def simulated(built: Built, bake: WindBake, speed: float, direction: float) -> Floats:
    parameters = WindParameters(
        wind=speed, wind_direction=direction, loop=bake.report["loop_frames"]
    )
    sway = finish(simulate(built.plant, parameters, 0))
    batches = sway.poses(times_in(bake), ints(np.arange(len(built.plant.skeleton))))
    binding = bind(built.plant.skeleton, built.mesh.vertices, built.mesh.place)
    return floats([skin(binding, pose) for batch in batches for pose in batch])


def rms(vectors: Floats) -> float:
    return float(np.sqrt(3 * np.mean(vectors**2)))


def show_stretch(title: str, built: Built, moved: Floats, limit: float | None) -> None:
    surface = built.mesh
    following = np.arange(1, len(surface.corners) + 1)
    following[surface.face_start[1:] - 1] = surface.face_start[:-1]
    start, end = surface.corners[::3], surface.corners[following][::3]
    leaf = np.repeat(built.mesh["organ_kind"] == OrganKind.LEAF, np.diff(surface.face_start))[::3]
    edge = surface.vertices[end] - surface.vertices[start]
    lengths = floats([np.linalg.norm(edge + each[end] - each[start], axis=1) for each in moved])
    change = 100 * np.abs(lengths / np.linalg.norm(edge, axis=1) - 1)
    show(
        f"{title}: stretch of wood, 99th percentile",
        np.quantile(change[:, ~leaf], 0.99),
        "%",
        at_most=limit,
    )
    if leaf.any():
        show(
            f"{title}: stretch of leaves, 99th percentile",
            np.quantile(change[:, leaf], 0.99),
            "%",
            at_most=15,
        )


def accuracy(name: str) -> None:
    built = grown(name)
    plant, rest = placed(built), built.mesh.vertices
    for speed, limit in ((8, 3), (20, 10)):
        title = f"{name} baked at {speed} m/s"
        bake = blow(plant, built, wind=speed, flutter=0, wind_contact=False)
        true = simulated(built, bake, speed, 0)
        error = rms(evaluated(plant, bake) - true) / rms(true - true.mean(axis=0))
        show(f"{title}: RMS error", 100 * error, "%", at_most=6)
        bake = blow(plant, built, wind=speed)
        moved = evaluated(plant, bake)
        show(f"{title}: keys", bake.report["keys"], at_most=64)
        show_stretch(title, built, moved, limit)
        show(
            f"{title}: travel at ground level",
            1000 * np.abs(moved[:, rest[:, 2] <= 1e-3]).max(),
            "mm",
        )

    bake = blow(plant, built, wind=5, flutter=0, wind_contact=False)
    for speed, direction in ((5, 180), (8, 0), (20, 0)):
        title = f"{name} at 5, steered to {speed} m/s, {direction}°"
        steer(speed, direction)
        live, true = evaluated(plant, bake), simulated(built, bake, speed, direction)
        lean, true_lean = live.mean(axis=0), true.mean(axis=0)
        show(f"{title}: error of lean", 100 * rms(lean - true_lean) / rms(true_lean), "%")
        show(f"{title}: share of sway", 100 * rms(live - lean) / rms(true - true_lean), "%")
        show_stretch(title, built, live, None)


def crown_path(plant: Any, index: int | None, frames: range) -> Floats:
    """(frames, 2) m along the wind: the mean of a tree's highest third of shoots, and of them all.

    `index` is that of a stand's instance.
    """
    path, foot = [], plant.data.vertices[index or 0].co
    for frame in frames:
        current.scene().frame_set(frame)
        graph: Any = bpy.context.evaluated_depsgraph_get()
        for each in graph.object_instances:
            if index is None:
                is_tree = not each.is_instance and each.object.original == plant
            else:
                is_tree = each.is_instance and each.matrix_world.translation == foot
            if is_tree:
                data = each.object.data
                joints = meshes.read(data, "anchor") > 0
                along = meshes.positions(data, each.matrix_world)[joints, 0]
                height = meshes.read(data, "plantsim_rest")[joints, 2]
                path.append([along[height > np.quantile(height, 2 / 3)].mean(), along.mean()])
    return floats(path)


def as_rendered(stand: Any) -> None:
    """Have the viewport show the poses and meshes of a render, short of their leaves."""
    groups: Any = bpy.data.node_groups
    for tree in groups:
        if tree == modifier.of(stand).node_group or tree.name.startswith("PlantSim Pool Plant"):
            for node in [each for each in tree.nodes if each.type == "IS_VIEWPORT"]:
                tree.nodes.remove(node)
        if tree.name == "PlantSim Rendered Pose":
            for node in tree.nodes:
                node.mute = node.type == "DELETE_GEOMETRY"  # It would take the anchors.
        if tree.name.startswith("PlantSim Stand Prototypes"):
            for inputs in (node.inputs for node in tree.nodes if "Flakes" in node.inputs):
                inputs["Flakes"].default_value, inputs["Has Leaves"].default_value = None, False


def made_real(species: str) -> None:
    """The most and the least sheltered tree of a wood, against the same trees made real."""
    stage.clear()
    wood = api.add_forest(
        species=species, variants=1, trees=60, wind=5, resolve=False, near_distance=0
    )
    as_rendered(wood)
    share, frames = api.shelter(wood, 0), range(1, 1441, 13)
    chosen = {"exposed": int(share.argmax()), "sheltered": int(share.argmin())}

    def paths(plant: Any, index: int | None) -> list[Floats]:
        found = []
        for speed in (0, 5, 28):
            steer(speed, 0)
            found.append(crown_path(plant, index, frames if speed else frames[:1]))
        steer(5, 0)
        return [each - found[0] for each in found[1:]]

    instances = {name: paths(wood, index) for name, index in chosen.items()}
    trees = {name: api.make_real(wood, index) for name, index in chosen.items()}
    bpy.data.objects.remove(wood)
    for name, tree in trees.items():
        foliage.show(tree, None)
        for speed, shown, real in zip((5, 28), instances[name], paths(tree, None), strict=True):
            title = f"{name} {species} at {speed} m/s: instance off real"
            for figure, of in (("lean", np.mean), ("swing", np.std)):
                top, whole = 100 * abs(of(shown, axis=0) / of(real, axis=0) - 1)
                show(f"{title}, {figure} of the top", top, "%", at_most=20)
                show(f"{title}, {figure} of the whole crown", whole, "%")


def frequencies() -> None:
    for name in sorted(set(species_names()) - set(WITHOUT_FIELD_FIGURES)):
        built = grown(name)
        height, diameter = built.measures["height_m"], 100 * built.measures["dbh_m"]
        field = 2.4 / math.sqrt(height)
        if name in CONIFER_SLOPES:
            field = 0.0948 + CONIFER_SLOPES[name] * diameter / height**2
        frequency, _ = main_mode(built.plant, WindParameters())
        title = f"{name}: {frequency:.2f} Hz, off the field's {field:.2f} by"
        show(title, 100 * abs(frequency / field - 1), "%", at_most=30)


if __name__ == "__main__":
    frequencies()
    for species in ("beech", "birch", "spruce"):
        made_real(species)
    for subject in ("oak", "willow", "spruce", "wheat"):
        accuracy(subject)
