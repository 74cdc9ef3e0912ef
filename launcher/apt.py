"""Packages from this machine's apt sources, fetched without root and without installing them.

apt keeps its lists in a folder of ours. It still verifies every signature and checksum.
"""

from __future__ import annotations

import contextlib
import platform
import subprocess
from pathlib import Path

from ..core.base.errors import PlantSimError
from .system import call, cause

_SETTINGS = """\
Dir::State::Lists "{folder}/lists";
Dir::Cache "{folder}";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


def is_debian_family() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    family = {release["ID"], *release.get("ID_LIKE", "").split()}
    return not family.isdisjoint({"debian", "ubuntu"})


class Apt:
    def __init__(self, folder: Path) -> None:
        """Read the package lists into the empty `folder`."""
        self._folder = folder
        (folder / "lists" / "partial").mkdir(parents=True)
        settings = folder / "apt.conf"
        settings.write_text(_SETTINGS.format(folder=folder))
        self._command = ["apt-get", "-qq", "-c", str(settings)]
        # A broken source matters only if a package is then missing.
        self._update_errors = subprocess.run(
            [*self._command, "update"], capture_output=True, text=True, errors="replace"
        ).stderr

    def unpack(self, *packages: str) -> Path:
        """The folder that holds these packages' files, without their dependencies."""
        try:
            with contextlib.chdir(self._folder):
                call([*self._command, "download", *packages], f"fetch {' and '.join(packages)}")
        except PlantSimError as error:
            raise PlantSimError(
                f"{error} (apt-get update: {cause(self._update_errors)})"
            ) from error
        files = self._folder / "files"
        for archive in self._folder.glob("*.deb"):
            call(["dpkg-deb", "--extract", archive, files], f"unpack {archive.name}")
        return files

    def debian_mirror(self) -> str | None:
        """Where this machine gets Debian's own packages, if it does."""
        query = ["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
        return next(iter(call([*self._command, *query], "read apt's sources").split()), None)


def network_settings() -> str:
    """This machine's proxies and certificates for apt, in the syntax of apt.conf."""
    query = ["dump", "--no-empty", "Acquire::http", "Acquire::https"]
    return call(["apt-config", *query], "read apt's settings")
