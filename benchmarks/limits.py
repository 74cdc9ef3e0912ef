"""How soon a job that is over a limit is refused, and how much memory it takes until then.

lsystem.py times the grammars that run away by rewriting.
"""

from __future__ import annotations

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.attachments import Text
from measure import show

SAPLING: dict[str, Any] = {"height": 2, "detail": 5000, "resolve": False}


def large_file(path: Path, head: str, size: int) -> Path:
    """Only its head takes room on the disk."""
    with path.open("wb") as file:
        file.write(head.encode())
        file.truncate(size)
    return path


def heap(count: int) -> bpy.types.Object:
    """Loose triangles, all in one place."""
    corners = np.random.default_rng(0).random((3 * count, 3))
    mesh: Any = bpy.data.meshes.new("Heap")
    mesh.from_pydata(corners.tolist(), [], np.arange(3 * count).reshape(-1, 3).tolist())
    made: bpy.types.Object = bpy.data.objects.new("Heap", mesh)
    return made


def oversize_jobs(folder: Path) -> dict[str, Callable[[], object]]:
    def grammar(body: str) -> Callable[[], object]:
        return lambda: api.add_tree(grammar=Text("grammar", body))

    ply = "ply\nformat binary_little_endian 1.0\nelement vertex 200000000\n"
    ply += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n"
    binary = large_file(folder / "scan.ply", ply, 2_400_000_200)
    text = large_file(folder / "scan.xyz", "1.234 5.678 9.012\n" * 100_000, 2_000_000_000)
    log = large_file(folder / "log.csv", "t,x\n", 1_000_000_000)
    tree, pieces = api.add_tree("birch", wind=4, loop=24, **SAPLING), heap(20_000)
    scene: Any = bpy.context.scene
    scene.frame_end = 1_000_000
    return {
        "grammar of a million characters": grammar("F" * 1_000_000),
        "expression 10,000 deep": grammar(f"axiom: F({'(' * 10_000}1{')' * 10_000})"),
        "brackets 1,400 deep": grammar("n=700\nA\nA -> F[[A]]"),
        "2 million segments": grammar("n=7\nF\nF -> FFFFFFFF"),
        "a million wheat plants": lambda: api.add_wheat(rows=1000, columns=1000),
        "wheat of 200 million vertices": lambda: api.add_wheat(rows=60, columns=60, tolerance=5e-5),
        "field of 25 km²": lambda: api.add_field(width=5000, length=5000),
        "forest of 60 prototypes": lambda: api.add_forest(
            species="oak,birch,pine,beech,maple", variants=12
        ),
        "200 million points of PLY": lambda: api.add_scan(binary),
        "100 million points of text": lambda: api.add_scan(text),
        "recording of 1 GB": lambda: api.measure_sway(log),
        "20,000 organs in one place": lambda: api.check_collisions(pieces),
        "export of a million frames": lambda: api.export_gltf(tree, folder / "tree.glb"),
        "simulation of a million frames": lambda: api.simulate(tree),
    }


def refusal(job: Callable[[], object]) -> float:
    """Seconds until the job is refused."""
    start = time.perf_counter()
    try:
        job()
    except api.PlantSimError:
        return time.perf_counter() - start
    raise AssertionError("the job was not refused")


def main() -> None:
    most = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, job in oversize_jobs(Path(folder)).items():
            refusal(job)  # loads its kernels
            show(f"Refuse: {name}", refusal(job), "s", at_most=2)
            tracemalloc.start()
            refusal(job)
            most = max(most, tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    show("Most memory taken before any of these refusals", most / 1e6, "MB")


main()
