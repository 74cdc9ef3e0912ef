"""The script that the launcher runs inside Blender. It does the task named in $PLANTSIM_TASK.

Blender's program runs it with --python, and a Python that has the bpy module runs it directly.
It is never imported, and of PlantSim it sees only the installed extension.
"""

from __future__ import annotations

import importlib
import json
import os
import platform
import runpy
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

import bpy

# isort: split
import addon_utils  # In a plain Python this exists only once bpy is imported.

EXTENSION = "bl_ext.user_default.plantsim"
IS_MODULE = not bpy.app.binary_path


def facts() -> dict[str, Any]:
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    machine = platform.machine().lower()
    machine = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(machine, machine)
    return {
        "version": "{}.{}.{}".format(*bpy.app.version),
        "python": "{}.{}".format(*sys.version_info),
        "platform": f"{system}-{machine}",
    }


def probe() -> None:
    print(f"\nPLANTSIM_FACTS {json.dumps(facts())}")


def install(archive: str) -> None:
    operators: Any = bpy.ops
    operators.extensions.package_install_files(
        filepath=archive, repo="user_default", enable_on_install=True
    )
    # The operator reports success even when the add-on or its wheels do not load.
    preferences: Any = bpy.context.preferences
    if EXTENSION not in preferences.addons:
        sys.exit(f"Blender did not enable {Path(archive).name}")
    importlib.invalidate_caches()
    importlib.import_module("numba")
    bpy.ops.wm.save_userpref()


def verb(arguments: list[str], log: str) -> None:
    """Leave the terminal to Python and send Blender's own output to `log`."""
    require_extension()
    with Path(log).open("ab") as log_file:
        for name, number in (("stdout", 1), ("stderr", 2)):
            terminal = os.fdopen(os.dup(number), "w", 1, encoding="utf-8", errors="replace")
            setattr(sys, name, terminal)
            os.dup2(log_file.fileno(), number)
    # Blender's program goes on to its --command option, which the module does not have.
    if IS_MODULE:
        sys.exit(importlib.import_module(f"{EXTENSION}.plantsim_addon.cli.main").main(arguments))


def script(path: str, arguments: list[str], bare: bool) -> None:
    if not bare:
        require_extension()
    search = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:0] = [str(Path(path).parent), *filter(None, search)]
    sys.argv[1:] = ["--", *arguments]
    runpy.run_path(path, run_name="__main__")


def require_extension() -> None:
    if IS_MODULE:
        # The module starts from factory settings, and 4.2's crashes on reading the saved ones.
        addon_utils.enable(EXTENSION, default_set=True)
    if not getattr(sys.modules.get(EXTENSION), "__addon_enabled__", False):
        sys.exit("plantsim: Blender could not enable the add-on")


def main() -> None:
    order = json.loads(os.environ.pop("PLANTSIM_TASK"))
    if order["facts"] not in (None, facts()):
        # A wrapper such as snap's stays the same file when the Blender behind it is updated.
        Path(order["record"]).unlink(missing_ok=True)
        sys.exit("plantsim: Blender has changed since its last use; run the command again")
    # Blender's own handler only sets a flag that Python code never sees.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    tasks: dict[str, Any] = {"probe": probe, "install": install, "verb": verb, "script": script}
    tasks[order["task"]](**order["details"])


def main_as_module() -> None:
    """Some bpy wheels crash or hang while Python shuts down, which would lose the exit status."""
    status = 0
    try:
        main()
    except SystemExit as request:
        if isinstance(request.code, str):
            print(request.code, file=sys.stderr)
        status = 1 if isinstance(request.code, str) else request.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if IS_MODULE:
    main_as_module()
else:
    main()
