"""Game assets as an FBX with its textures inside, through Blender's own exporter."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import bpy

from ...core.base.errors import PlantSimError
from ...core.base.files import staged, writing
from ...core.base.garbage import collection_paused
from ...core.base.progress import Progress, Steps, within
from ...core.encode.gltf.parameters import ExportParameters
from ..blender import current
from ..blender.provisional import provisionally
from ..blender.sampling import scratch_scene
from . import objects, sides
from .pictures import Pictures
from .subjects import Plan

MOST_OBJECTS = 20_000  # Blender's exporter writes each in Python, and cannot be cancelled.


def exporting(
    path: Path, plants: Sequence[Any], options: ExportParameters, final: Path | None = None
) -> Steps[dict[str, Any]]:
    """As `gltf.exporting`."""
    if path.suffix.lower() != ".fbx":
        raise PlantSimError(f"cannot export to {path.name}: its name must end in .fbx")
    if "io_scene_fbx" not in bpy.context.preferences.addons:  # type: ignore[union-attr]
        raise PlantSimError("writing an FBX needs Blender's FBX add-on; enable it")
    plan = Plan(plants, options, for_games=True)
    if (count := sum(len(each.data.vertices) for each in plan.stands)) > MOST_OBJECTS:
        raise PlantSimError(f"an FBX takes {MOST_OBJECTS:,} instances, not {count:,}; use .glb")
    with staged(path) as draft, tempfile.TemporaryDirectory() as folder:
        made, report = yield from within(objects.preparing(plan), 0, 0.8)
        encoding = Pictures.encoding(Path(folder), (each.asset for each in made))
        pictures = yield from within(encoding, 0.8, 0.9)

        def building_and_writing() -> Steps[None]:
            yield Progress("Building objects", 0.9)
            collection = bpy.data.collections.new("FBX")
            with writing(path):
                pictures.write()
            objects.build(made, collection, pictures, " LODs")
            yield Progress("Writing", 0.95)
            files = objects.side_files(made)
            with sides.beside(sides.folder_of(final or path), files), writing(path):
                _write(draft, collection, made, plan.frames)

        yield from provisionally(building_and_writing(), keep=False)
    frames = len(plan.frames) - 1
    return {"megabytes": path.stat().st_size / 1e6, "frames": frames, "plants": report}


def _write(path: Path, collection: Any, made: Sequence[objects.Made], frames: range) -> None:
    keys = max((len(each.asset.armature.turns) for each in made if each.asset.armature), default=0)
    if any(placement.travel is not None for each in made for placement in each.placements):
        keys = len(frames)
    # The exporter plays every key, and reads only the bones.
    for modifier in (modifier for each in collection.objects for modifier in each.modifiers):
        modifier.show_viewport = False
    with scratch_scene() as (scene, _):
        scene.collection.children.link(collection)
        scene.unit_settings.scale_length = current.metres()
        scene.name, scene.frame_start, scene.frame_end = "Wind", frames[0], frames[-1]
        override = bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0])
        with override, redirect_stdout(io.StringIO()), collection_paused():
            bpy.ops.export_scene.fbx(
                filepath=str(path),
                path_mode="COPY",
                embed_textures=True,
                use_mesh_modifiers=False,
                use_custom_props=True,
                colors_type="LINEAR",
                apply_scale_options="FBX_SCALE_UNITS",
                add_leaf_bones=False,
                bake_anim=keys > 1,
                bake_anim_step=(len(frames) - 1) / max(keys - 1, 1) or 1,
                bake_anim_use_nla_strips=False,
                bake_anim_use_all_actions=False,
                bake_anim_simplify_factor=0,
            )
