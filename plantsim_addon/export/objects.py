"""Game assets as ordinary Blender objects."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ...core.base.arrays import ints, singles, starts
from ...core.base.progress import Progress, Steps, within
from ...core.encode.game.assets import Asset
from ...core.encode.gltf.document import Placement
from ...core.encode.gltf.parameters import ExportParameters
from ...core.encode.gltf.parts import directions
from ...core.mesh.plant_mesh import painted
from ..blender import current, meshes
from ..blender.curves import keyframe_vector
from ..physics import transparency
from ..plant import skeletons
from . import armatures, assets, sides
from .pictures import Pictures
from .subjects import Plan, Report, Subject
from .textures import Swatches


class Made(NamedTuple):
    asset: Asset
    placements: list[Placement]
    frames: range
    is_stand: bool


def preparing(plan: Plan) -> Steps[tuple[list[Made], dict[str, Report]]]:
    made, swatches = [], Swatches()

    def job(subject: Subject) -> Steps[Report]:
        asset, report = yield from assets.making(subject, swatches)
        made.append(Made(asset, subject.placements, subject.frames, subject.is_stand))
        return report

    return made, (yield from plan.doing(job))


def making(
    plants: Sequence[Any], options: ExportParameters, folder: Path | None
) -> Steps[tuple[Any, Path]]:
    """Assets in the places of the plants, which are hidden. Returns them, and their folder."""
    plan = Plan(plants, options, for_games=True)
    made, _ = yield from within(preparing(plan), 0, 0.9)
    if folder is None:
        own = bpy.utils.user_resource("DATAFILES", path="plantsim_textures")
        folder = Path(bpy.path.abspath("//textures") if bpy.data.filepath else own)
    pictures = yield from within(Pictures.encoding(folder, (each.asset for each in made)), 0.9, 1)
    yield Progress("Writing", 1)
    with sides.beside(folder, side_files(made)):
        pictures.write()
    collection = bpy.data.collections.new(f"{plants[0].name} Game Asset")
    current.scene().collection.children.link(collection)
    roots = build(made, collection, pictures, " Game")
    for each in current.view_layer().objects:
        each.select_set(False)
    for plant in plan.options:
        plant.hide_render = True
        if plant.name in current.view_layer().objects:
            plant.hide_set(True)
    current.view_layer().update()
    for each in collection.objects:
        each.select_set(True)
        transparency.tag(each)
    transparency.fit(current.scene())
    current.view_layer().objects.active = roots[0]
    return collection, folder


def side_files(made: Sequence[Made]) -> dict[str, bytes]:
    named = ((each.asset, sides.file_name(each.placements[0].name)) for each in made)
    return dict(file for asset, name in named for file in asset.side_files(name))


def build(made: Sequence[Made], collection: Any, pictures: Pictures, ending: str) -> list[Any]:
    """The object of each placement: the parent of its levels, or in a stand a copy of the first."""
    roots = []
    for asset, placements, frames, is_stand in made:
        name, rig = placements[0].name, asset.armature
        levels = [_level(f"{name}_LOD{k}", asset, k, pictures) for k in range(len(asset.levels))]
        armature = rig and armatures.new_armature(name, rig, frames)
        for index, placement in enumerate(placements):
            shown = (
                levels if not index else [] if is_stand and not rig else [e.copy() for e in levels]
            )
            if armature:
                root = armature.copy() if index else armature
                root.name = placement.name + ending
            else:
                root = bpy.data.objects.new(
                    placement.name + ending, None if shown else levels[0].data
                )
            collection.objects.link(root)
            roots.append(root)
            for number, level in enumerate(shown):
                level.name, level.parent = f"{placement.name}_LOD{number}", root
                collection.objects.link(level)
                if armature:
                    level.modifiers.clear()  # A copy has that of the first placement.
                    level.modifiers.new("Armature", "ARMATURE").object = root
        for root, placement in zip(roots[-len(placements) :], placements, strict=True):
            _place(root, placement, frames[0])
    return roots


def _place(root: Any, placement: Placement, first_frame: int) -> None:
    turn, inner = (
        Quaternion(np.roll(each, 1).tolist()) if each is not None else Quaternion()
        for each in (placement.rotation, placement.inner)
    )
    metres = current.metres()
    location, scale = ((each / metres).tolist() for each in (placement.location, placement.scale))
    matrix = Matrix.LocRotScale(location, turn, scale)
    root.matrix_world = matrix @ inner.to_matrix().to_4x4()
    if (travel := placement.travel) is not None:
        if root.animation_data and root.animation_data.action.users > 1:
            root.animation_data.action = root.animation_data.action.copy()
        root.rotation_mode = "QUATERNION"
        keyframe_vector(root, "location", first_frame, travel[:, :3] / metres)
        keyframe_vector(root, "rotation_quaternion", first_frame, np.roll(travel[:, 3:], 1, axis=1))


def _level(name: str, asset: Asset, index: int, pictures: Pictures) -> Any:
    level = asset.levels[index]
    parts, first = level.parts, starts([len(part.source) for part in level.parts])
    corners = ints(
        np.concatenate([part.triangles + at for part, at in zip(parts, first, strict=False)])
    )
    colour, uv, normals = (
        np.concatenate([getattr(part, column) for part in parts])
        for column in ("colour", "uv", "normals")
    )
    slot = np.repeat(ints(np.arange(len(parts))), [len(part.triangles) for part in parts])
    data = meshes.new_mesh(name, level.positions, starts(np.full(len(corners), 3)), corners)
    layers = painted(singles(colour.clip(0, 1)), singles(uv[corners.ravel()]), slot)
    if asset.pivots:
        layers["PivotPainter"] = layers["UVMap"]._replace(
            values=asset.pivots.uv[index][corners.ravel()]
        )
    meshes.write_layers(data, layers, [pictures.material(part.look) for part in parts])
    data.normals_split_custom_set_from_vertices(directions(normals).tolist())
    made = bpy.data.objects.new(name, data)
    made["from_m"] = level.distance
    if index:
        made.hide_render, made.display_type = True, "BOUNDS"
    if rig := asset.armature:
        armatures.weigh(made, rig, bound := rig.bound(level.place))
        skeletons.add_key(made, "Lean", singles(bound.lean)).value = 1
    return made
