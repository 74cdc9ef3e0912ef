"""A script for a bare Python: `worker.py PACKAGE JOB`.

Cached kernels load only under the package name that they were compiled under. In Blender that is
`bl_ext.<repository>.plantsim`, whose parents exist nowhere on disk, so they are made up here.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType


def main(package: str, job: str) -> None:
    parts = package.split(".")
    for depth in range(len(parts)):
        name = ".".join(parts[: depth + 1])
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(Path(__file__).parents[2])] if name == package else []
    getattr(importlib.import_module(f"{package}.core.warmup.jobs"), job)()


if __name__ == "__main__":
    main(*sys.argv[1:])
