"""The built zip installed in a real Blender, in a profile that is fresh for each test run."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from unittest import mock

from plantsim.launcher import profile, search

TIMEOUT_S = 900  # Longer than the whole suite may take; it only ends a hang.

# pytest is pure Python, so this Python's copy also runs in Blender's.
_PYTEST_PACKAGES = {"pytest", "pluggy", "iniconfig", "packaging", "pygments", "colorama"}


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.blender = search.find()
        self.settings = {
            "BLENDER": str(self.blender.program),
            "PLANTSIM_PROFILES": str(folder / "profiles"),
            "PLANTSIM_KERNEL_CACHE": str(folder / "kernels"),
        }
        with mock.patch.dict(os.environ, self.settings):
            self.profile = profile.prepare(self.blender)
        _copy_pytest(folder / "pytest")

    def command(self, arguments, cwd, environment):
        """`plantsim ARGUMENTS`, finished."""
        command = [sys.executable, "-P", "-m", "plantsim.launcher", *map(str, arguments)]
        return _finish(command, {**os.environ, **self.settings, **environment}, cwd)

    def bare(self, script, arguments, cwd):
        launch = self.blender.script(
            script, list(map(str, arguments)), self.folder / "bare", bare=True
        )
        launch.environment.pop("PYTHONPATH", None)
        return _finish(launch.command, launch.environment, cwd)

    def windowed(self, script, arguments, cwd, **environment):
        """A script in a Blender with a window, which goes on until the script makes it quit."""
        launch = self.blender.script(script, arguments, self.profile)
        program, *options = (each for each in launch.command if each != "--background")
        command = [program, "--enable-event-simulate", "-p", "0", "0", "1000", "700", *options]
        launch.environment.pop("WAYLAND_DISPLAY", None)
        return _finish(command, launch.environment | self.settings | environment, cwd)

    def start(self, script, arguments, log):
        """The process of a script that can import pytest."""
        launch = self.blender.script(script, list(map(str, arguments)), self.profile)
        environment = launch.environment | self.settings
        environment["PYTHONPATH"] = str(self.folder / "pytest")
        environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        environment.pop("PYTEST_ADDOPTS", None)
        with log.open("wb") as output:
            return subprocess.Popen(
                launch.command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )


def _finish(command, environment, cwd):
    return subprocess.run(
        command,
        env=environment,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_S,
    )


def _copy_pytest(folder):
    """Only pytest: with all of site-packages, this Python's numpy would shadow Blender's."""
    for package in importlib.metadata.distributions():
        if package.name.lower() in _PYTEST_PACKAGES:
            for file in package.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    (folder / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(file.locate(), folder / file)
