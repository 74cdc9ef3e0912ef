"""An exported FBX, read by ufbx."""

import json
import subprocess
import sys

# In a process of its own, since ufbx 0.0.5 can crash as its objects are freed.
READ = """
import json, os, sys, ufbx
scene = ufbx.load_file(sys.argv[1])
found = {"nodes": [node.name for node in scene.nodes], "clips": len(scene.anim_stacks)}
for material in scene.materials:
    maps = material.textures
    found[material.name] = {each.material_prop: each.texture.content[:4].hex() for each in maps}
print(json.dumps(found), flush=True)
os._exit(0)
"""
PNG = b"\x89PNG".hex()


def test_it_holds_its_levels_and_its_colour_alpha_and_normal_textures(plantsim, tmp_path):
    tree = (
        "tree --species birch --height 4 --detail 5000 --no-resolve --wind 5 --loop 24 --frames 24"
    )
    options = "--lods 900,300 --texture-size 32 --motion shader"
    result = plantsim(*tree.split(), *options.split(), "-o", tmp_path / "tree.fbx")
    assert result.returncode == 0, result.stderr
    found = json.loads(subprocess.check_output([sys.executable, "-c", READ, tmp_path / "tree.fbx"]))
    assert {"Birch_LOD0", "Birch_LOD1", "Birch_LOD2"} <= set(found["nodes"])
    assert found["Foliage Cards"] == {"DiffuseColor": PNG, "TransparencyFactor": PNG}
    (bark,) = (maps for name, maps in found.items() if name.startswith("Bark"))
    assert bark == {"DiffuseColor": PNG, "NormalMap": PNG}
    assert sorted(path.suffix for path in (tmp_path / "tree_engine").iterdir()) == [".exr", ".png"]
