"""Finding a Blender: the one the user names, one on the machine, the bpy module, or Debian's."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from ..core.base.errors import PlantSimError
from . import apt, debian
from .blender import Blender, probe
from .system import say

_IN_APPLICATION = "Contents/MacOS/Blender"


def find() -> Blender:
    if named := os.environ.get("BLENDER"):
        return probe(_named_program(named))
    refusals = []
    for program in dict.fromkeys(_candidates()):
        try:
            return probe(program)
        except PlantSimError as refusal:
            refusals.append(str(refusal))
    if not apt.is_debian_family():
        raise PlantSimError(
            f"found no Blender 4.2 or newer{''.join(f' ({reason})' for reason in refusals)}: get it"
            " from https://www.blender.org/download/, or set BLENDER to the path of its program"
        )
    for reason in refusals:
        say(reason)
    debian.install()
    return probe(debian.program())


def _named_program(name: str) -> Path:
    path = Path(name).expanduser()
    program = str(path / _IN_APPLICATION if path.suffix == ".app" else path)
    # Before Python 3.12, Windows' .exe is added only to a name without a folder.
    found = shutil.which(program) or shutil.which(f"{program}.exe")
    if found is None:
        raise PlantSimError(f"BLENDER is set to {name}, which is not a program")
    return Path(found).absolute()  # Not resolved: a venv's Python is a link out of the venv.


def _candidates() -> Iterator[Path]:
    if on_path := shutil.which("blender"):
        yield Path(on_path).absolute()
    for folder, pattern in _usual_places():
        yield from sorted(filter(Path.is_file, folder.glob(pattern)), key=_numbers, reverse=True)
    module = PathFinder.find_spec("bpy")
    if module is not None and module.origin is not None:  # Type stubs alone have no origin.
        yield Path(sys.executable)
    if debian.program().exists():
        yield debian.program()


def _usual_places() -> list[tuple[Path, str]]:
    home = Path.home()
    steam = "Steam/steamapps/common/Blender"
    if sys.platform == "win32":
        names = ("PROGRAMFILES", "PROGRAMFILES(X86)")
        folders = [Path(os.environ[name]) for name in names if name in os.environ]
        patterns = ["Blender Foundation/Blender*/blender.exe", f"{steam}/blender.exe"]
    elif sys.platform == "darwin":
        folders = [Path("/Applications"), home / "Applications"]
        folders.append(home / "Library/Application Support" / steam)
        patterns = [f"Blender*.app/{_IN_APPLICATION}"]
    else:
        folders = [Path("/opt"), Path("/usr/local"), home, home / ".local/share"]
        patterns = ["[Bb]lender*/blender", f"{steam}/blender"]
    return [(folder, pattern) for folder in folders for pattern in patterns]


def _numbers(path: Path) -> list[int]:
    """Sorts Blender 4.10 after 4.9."""
    return [int(number) for number in re.findall(r"\d+", str(path))]
