"""Small plants and files for tests of failing jobs, and a record of all that a job could spoil."""

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.plantsim_addon.blender import meshes

SAPLING = {"height": 2, "detail": 5000, "leaf_area_index": 0.5}
SHOOT = {"rows": 1, "columns": 1, "tillers": 1, "tolerance": 0.01}
FIELD = {"width": 2, "length": 2, "plant_density": 5, "tillers": 1, "thermal_time": 150}
BREEZE = {"loop": 24, "wind_keys": 20}


def state(folder):
    """All that a job could leave behind or spoil, in the file and in the folder."""
    kinds = [p.identifier for p in bpy.data.bl_rna.properties if p.type == "COLLECTION"]
    scene = bpy.context.scene
    return {
        "blocks": {kind: [b.session_uid for b in getattr(bpy.data, kind)] for kind in kinds},
        "objects": [
            (o.name, o.matrix_basis.copy(), dict(o.items()).get("speed"), len(o.modifiers))
            for o in bpy.data.objects
        ],
        "meshes": [
            (
                m.get("plantsim_recipe"),
                [
                    meshes.read(m, layer.name).tobytes()
                    for layer in m.attributes
                    if layer.data_type in meshes.LAYERS
                ],
            )
            for m in bpy.data.meshes
        ],
        "keys": [(k.key_blocks.keys(), list(k.keys())) for k in bpy.data.shape_keys],
        "scene": (scene.frame_current, scene.render.engine, scene.render.filepath, scene.camera),
        "files": {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")},
    }


def stem():
    angle, height = np.random.default_rng(0).random((2, 2000)) * [[2 * np.pi], [2]]
    return np.column_stack([0.1 * np.cos(angle), 0.1 * np.sin(angle), height])


def earlier(path):
    path.write_text("earlier")
    return path


def forest_of_saplings(folder):
    api.save_preset(api.add_tree("birch", **SAPLING), folder / "sapling.json")
    return {"species": str(folder / "sapling.json"), "trees": 3, "variants": 1}


def recording(folder):
    rows = (f"{t:.2f},{np.cos(6 * t):.4f},{np.sin(6 * t):.4f}\n" for t in np.arange(200) / 20)
    (folder / "log.csv").write_text("t,x,y\n" + "".join(rows))
    return folder / "log.csv"


def added(primitive, **options):
    primitive(**options)
    return bpy.context.object


def mixed():
    return [api.add_wheat(**SHOOT), api.add_field(**FIELD), api.add_wheat(seed=1, **SHOOT)]
