"""The private Blender profile in which verbs run, kept in step with the installed code.

Installing the zip again after each edit would unpack numba again and touch every source file,
and numba recompiles the kernels of a touched file. So only files that differ are rewritten.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from ..core.base.files import staged
from . import package
from .blender import Blender
from .system import cache, digest, locked, say


def prepare(blender: Blender) -> Path:
    """A profile in which the current code is installed and enabled."""
    # Two copies of PlantSim get a profile each, so neither swaps the code under the other's run.
    identity = digest(package.ROOT, blender.is_module, blender.facts)
    profiles = Path(os.environ.get("PLANTSIM_PROFILES") or cache() / "profiles").absolute()
    profile = profiles / f"{blender.facts.version}-{identity}"
    extension = profile / "extensions" / "user_default" / "plantsim"
    # The stamp is written last, so an interrupted installation starts again.
    stamp = (
        profile / f"installed-{digest(package.MANIFEST.read_bytes(), package.PINS.read_bytes())}"
    )
    with locked(profile):
        if stamp.exists():
            _update(extension, package.sources())
        else:
            say(f"preparing a private profile for {blender}")
            shutil.rmtree(profile, ignore_errors=True)
            install(blender, profile)
            stamp.touch()
    return profile


def install(blender: Blender, profile: Path | None) -> None:
    """Build the zip for this Blender and install it in `profile`, or in the user's own if None."""
    with tempfile.TemporaryDirectory(prefix="plantsim-") as folder:
        (archive,) = package.build(Path(folder), [blender.facts.platform], [blender.facts.python])
        blender.install(archive, profile)


def _update(extension: Path, sources: dict[str, bytes]) -> None:
    for path in list(extension.rglob("*")):
        name = path.relative_to(extension)
        is_source = {"wheels", "__pycache__", package.MANIFEST.name}.isdisjoint(name.parts)
        if is_source and name.as_posix() not in sources and path.is_file():
            path.unlink()
    for source, content in sources.items():
        path = extension / source
        if not path.is_file() or path.read_bytes() != content:
            with staged(path) as draft:
                draft.write_bytes(content)
            # Python trusts bytecode whose source has the same size and second of change.
            for bytecode in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
                bytecode.unlink()
