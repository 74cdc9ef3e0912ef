"""Enabling, and the first plant with and without cached kernels, each in a new Blender.

That Blender has no window. It runs the jobs of the Add Tree button as the button does: a draft and
then the whole oak, waiting for the background workers wherever a kernel is missing.
"""

from __future__ import annotations

import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import bpy

PACKAGE = "bl_ext.user_default.plantsim"
_FIGURES = "FIGURES "


def first_plant() -> None:
    """In the new Blender."""
    start = time.perf_counter()
    importlib.import_module("addon_utils").enable(PACKAGE, default_set=True)
    figures = {"enable": time.perf_counter() - start}

    def module(name: str) -> Any:
        return importlib.import_module(f"{PACKAGE}.{name}")

    def run(name: str, job: Any) -> Any:
        plant = module("core.base.progress").finish(compiling.wait_for_kernels(job), wait)
        bpy.context.evaluated_depsgraph_get()
        looks.append(time.perf_counter())
        figures[name] = looks[-1] - looks[0]
        return plant

    def wait(progress: Any) -> None:
        if progress.stage == module("core.warmup.plan").COMPILING:
            time.sleep(0.01)
        looks.append(time.perf_counter())

    compiling, looks = module("plantsim_addon.blender.compiling"), [time.perf_counter()]
    name, recipe = module("plantsim_addon.growing.sources").tree("oak")
    plants = "plantsim_addon.growing.plants"
    oak = run("draft", lambda: module(plants).adding(recipe, name, (0, 0, 0), draft=True))
    run("whole", lambda: module(plants).regrowing(oak, recipe))
    run("wind", lambda: module("plantsim_addon.growing.winds").baking([oak], None, None))
    figures["pause"] = max(later - earlier for earlier, later in pairwise(looks))
    print(f"\n{_FIGURES}{json.dumps(figures)}")


def started(profile: Path) -> dict[str, float]:
    """The figures of a new Blender, which finds numba where this one does."""
    libraries = Path(str(importlib.import_module("numba").__file__)).parents[1]
    settings = {
        "BLENDER_USER_RESOURCES": str(profile),
        "PLANTSIM_KERNEL_CACHE": str(profile / "kernels"),
        "PYTHONPATH": str(libraries),
        "PYTHONDONTWRITEBYTECODE": "",  # as in a Blender that ignores the environment
    }
    command = [
        sys.orig_argv[0],
        "-b",
        "--python-use-system-env",
        "--python",
        __file__,
        "--",
        "child",
    ]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    if _FIGURES not in done.stdout:
        raise RuntimeError(done.stdout + done.stderr)
    figures: dict[str, float] = json.loads(done.stdout.partition(_FIGURES)[2].splitlines()[0])
    return figures


def main() -> None:
    from measure import show, skip

    if not bpy.app.binary_path:
        skip("start-up", "the bpy module cannot start another Blender")
        return
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(str(sys.modules[PACKAGE].__file__)).parent
        copy = Path(scratch, "extensions", "user_default", "plantsim")
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns(".*", "wheels", "__pycache__"))
        # With a list of wheels, Blender would unpack them again.
        manifest = copy / "blender_manifest.toml"
        lines = manifest.read_text().splitlines(keepends=True)
        manifest.write_text("".join(line for line in lines if not line.startswith("wheels")))
        cold, warm = started(Path(scratch)), started(Path(scratch))
    show("enabling", warm["enable"], "s", at_most=0.2)
    show("enabling for the first time, which compiles its Python", cold["enable"], "s")
    for title, figures, limit in (("kernels cached", warm, 1.5), ("none cached", cold, 10)):
        show(f"{title}: the first oak shows", figures["draft"], "s", at_most=limit)
        show(f"{title}: it is untangled", figures["whole"], "s")
        show(f"{title}: it sways", figures["wind"], "s")
        show(f"{title}: longest pause", figures["pause"], "s", at_most=1)


if sys.argv[-1] == "child":
    first_plant()
else:
    main()
