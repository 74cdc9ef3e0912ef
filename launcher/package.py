"""The extension zip: the add-on's sources, and its libraries' wheels for one platform."""

from __future__ import annotations

import json
import sys
import tomllib
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..core.base.errors import PlantSimError
from ..core.base.files import staged
from .system import building, cache, call, digest, locked, say

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "blender_manifest.toml"
PINS = Path(__file__).with_name("wheels.txt")

PYTHONS = ("3.11", "3.13")  # Those of the official builds.
WHEEL_PLATFORMS = {
    "windows-x64": "win_amd64",
    "macos-arm64": "macosx_14_0_arm64",
    "linux-x64": "manylinux_2_28_x86_64",
    "linux-arm64": "manylinux_2_28_aarch64",
}

_FOLDERS = ("core", "plantsim_addon", "operators", "panels")


def version() -> str:
    return str(tomllib.loads(MANIFEST.read_text(encoding="utf-8"))["version"])


def sources() -> dict[str, bytes]:
    """What the zip holds besides its manifest and wheels, by name."""
    paths = [ROOT / "__init__.py", ROOT / "LICENSE"]
    paths += [path for folder in _FOLDERS for path in sorted((ROOT / folder).rglob("*"))]
    names = [path.relative_to(ROOT) for path in paths if path.is_file()]
    return {
        name.as_posix(): (ROOT / name).read_bytes()
        for name in names
        if not any(part == "__pycache__" or part.startswith(".") for part in name.parts)
    }


def build(folder: Path, platforms: Sequence[str], pythons: Sequence[str]) -> list[Path]:
    """Write one zip for each platform, or none at all."""
    wheels = {
        platform: [
            wheel for python in dict.fromkeys(pythons) for wheel in _wheels(platform, python)
        ]
        for platform in platforms
    }
    archives = [folder / f"plantsim-{version()}-{platform}.zip" for platform in wheels]
    with ExitStack() as drafts:
        for archive, platform in zip(archives, wheels, strict=True):
            _write(drafts.enter_context(staged(archive)), platform, wheels[platform])
    return archives


def _write(path: Path, platform: str, wheels: list[Path]) -> None:
    wheels = list({wheel.name: wheel for wheel in wheels}.values())  # laspy's serves every Python
    names = [f"wheels/{_name_in_zip(wheel)}" for wheel in wheels]
    header = f'platforms = ["{platform}"]\nwheels = {json.dumps([f"./{n}" for n in names])}\n'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST.name, header.encode() + MANIFEST.read_bytes())
        for name, content in sources().items():
            archive.writestr(name, content)
        for name, wheel in zip(names, wheels, strict=True):
            archive.write(wheel, name, zipfile.ZIP_STORED)


def _name_in_zip(wheel: Path) -> str:
    """Blender 4.2.0 ignores a wheel's Python and takes the name that sorts last.

    Its Python is 3.11, so the other wheels get a build number, which sorts before "cp311".
    """
    project, release, *_, python, interface, platform = wheel.name.split("-")
    build_number = [] if python in ("cp311", "py3") else ["0"]
    return "-".join([project, release, *build_number, python, interface, platform])


def _wheels(platform: str, python: str) -> list[Path]:
    if platform not in WHEEL_PLATFORMS:
        raise PlantSimError(f"PlantSim runs on {', '.join(WHEEL_PLATFORMS)}; not on {platform}")
    folder = cache() / "wheels" / f"{platform}-{python}-{digest(PINS.read_bytes())}"
    with locked(folder):
        if not folder.exists():
            wanted = f"numba for Python {python} on {platform}"
            say(f"fetching {wanted}")
            with building(folder) as draft:
                pip = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check"]
                target = ["--platform", WHEEL_PLATFORMS[platform], "--python-version", python]
                if WHEEL_PLATFORMS[platform].startswith("manylinux"):
                    # pip does not infer that wheels for an older glibc, as lazrs has, will do.
                    target += ["--platform", WHEEL_PLATFORMS[platform].replace("_2_28", "2014")]
                # No dependencies: a second numpy would shadow Blender's for every add-on.
                only = ["--no-deps", "--only-binary", ":all:", "--requirement", str(PINS)]
                call([*pip, *target, *only, "--dest", draft], f"fetch {wanted}")
    return sorted(folder.glob("*.whl"))
