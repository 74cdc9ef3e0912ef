"""Debian stable's Blender in a private root, for Debian-family machines that have no usable one.

A chroot or a container needs root or user namespaces, which many machines refuse, and hides some
of the user's files. So the packages are only unpacked, and Blender starts through the root's own
dynamic loader. That takes no privilege, and every path means what it does outside.
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path

from ..core.base.errors import PlantSimError
from . import apt
from .system import building, cache, call, locked, say

SUITE = "trixie"

_PACKAGES = (
    "blender,python3-numpy,python3-requests,"
    "libgl1,libopengl0,libegl1,libegl-mesa0,libglx-mesa0,libgl1-mesa-dri"
)
_PEAK_BYTES = 2 * 10**9  # The unpacked root, and the archives until they are unpacked.

# The folders after the first two are those that installing would have put on the loader's path.
_STARTER = """\
#!/bin/sh
usr=$(dirname "$(dirname "$(readlink -f "$0")")")
lib=$usr/lib/{architecture}
export BLENDER_SYSTEM_RESOURCES="$usr/share/blender" BLENDER_SYSTEM_PYTHON="$usr"
export __EGL_VENDOR_LIBRARY_DIRS="$usr/share/glvnd/egl_vendor.d" LIBGL_DRIVERS_PATH="$lib/dri"
exec "$lib/{loader}" --argv0 "$0" \\
  --library-path "$lib:$usr/lib:$lib/blas:$lib/lapack:$lib/pulseaudio" "$usr/bin/{program}" "$@"
"""


def root() -> Path:
    return cache() / f"debian-{SUITE}"


def program() -> Path:
    """The private Blender. It exists only once its installation has finished."""
    return root() / "usr" / "bin" / "blender"


def install() -> None:
    """Say what will happen, ask if someone can answer, and make `program()` exist."""
    if not set(str(root())).isdisjoint(':;"$'):  # These mean something to apt or to the loader.
        raise PlantSimError(f'cannot unpack Blender in {root()}: set PLANTSIM_CACHE without :;"$')
    with locked(root()):
        if program().exists():
            return
        say(
            f"found no Blender 4.2 or newer. Debian stable's will be downloaded and unpacked in "
            f"{root()} (1.1 GB). Nothing else on this machine changes."
        )
        if sys.stdin.isatty() and not _user_agrees():
            raise PlantSimError("no Blender: install 4.2 or newer, or set BLENDER to its program")
        shutil.rmtree(root(), ignore_errors=True)
        with building(root()) as draft:
            if shutil.disk_usage(draft).free < _PEAK_BYTES:
                raise PlantSimError(f"Blender needs 2 GB free in {cache()}; see PLANTSIM_CACHE")
            _unpack(draft)
            _redirect_programs(draft / "usr")
            call([draft / "usr" / "bin" / "blender", "--version"], "start Debian's Blender")


def _user_agrees() -> bool:
    print("Go on? [Y/n] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    return bool(answer) and answer.strip().lower() in {"", "y", "yes"}


def _unpack(folder: Path) -> None:
    if not shutil.which("perl"):
        raise PlantSimError("cannot unpack Blender without perl: run `sudo apt-get install perl`")
    with tempfile.TemporaryDirectory(prefix="plantsim-") as scratch:
        sources = apt.Apt(Path(scratch))
        tools = sources.unpack("mmdebstrap", "debian-archive-keyring") / "usr"
        network = Path(scratch, "network.conf")
        network.write_text(apt.network_settings())
        mirror = sources.debian_mirror()
        options = [
            "--variant=extract",
            "--mode=chrootless",
            "--skip=check/chrootless",  # It guards against package scripts; extracting runs none.
            f"--keyring={tools}/share/keyrings/debian-archive-keyring.gpg",
            f"--aptopt={network}",
            f"--include={_PACKAGES}",
        ]
        target = [SUITE, str(folder), *([mirror] if mirror else [])]
        call(["perl", tools / "bin" / "mmdebstrap", *options, *target], "fetch Debian's Blender")


def _redirect_programs(usr: Path) -> None:
    """Replace Blender, and the Python that it starts for extensions, by starter scripts."""
    loader = next(usr.glob("lib/*-linux-*/ld*.so.*"))
    for path in (usr / "bin" / "blender", (usr / "bin" / "python3").resolve()):
        real = path.rename(path.with_name(path.name + ".real"))
        path.write_text(
            _STARTER.format(architecture=loader.parent.name, loader=loader.name, program=real.name)
        )
        path.chmod(0o755)
