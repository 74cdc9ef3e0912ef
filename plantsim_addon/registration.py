"""What enabling the add-on sets up besides its operators and panels."""

from __future__ import annotations

import sys
from typing import Any

import bpy

from ..core.base import cache
from .blender import compiling, folders
from .growing import joins

_commands: list[Any] = []


def register() -> None:
    cache.set_root(folders.kernels())
    compiling.register()
    joins.register()
    _commands.append(bpy.utils.register_cli_command("plantsim", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
    joins.unregister()
    compiling.unregister()


def _run(argv: list[str]) -> int:
    try:
        from .cli.main import main
    except (ImportError, OSError) as error:
        print(compiling.cannot_load(error), file=sys.stderr)
        return 1
    return main(argv)
