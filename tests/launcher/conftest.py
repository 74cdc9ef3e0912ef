"""Stand-ins for Blender and pip, so that the launcher's decisions are tested in milliseconds."""

import json
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from plantsim.launcher import apt, package, search

_SUFFIX = ".cmd" if sys.platform == "win32" else ""

# It answers the probe, unpacks the zip, ends a verb as the verb's last argument says, and keeps
# a list of its tasks beside itself.
_FAKE_BLENDER = """\
#!{python}
import json, os, sys, time, zipfile
order = json.loads(os.environ["PLANTSIM_TASK"])
with open(__file__ + ".tasks", "a") as tasks:
    print(order["task"], file=tasks)
if order["task"] == "probe":
    print("chatter\\nPLANTSIM_FACTS", {facts!r})
if order["task"] == "install":
    extension = os.environ["BLENDER_USER_RESOURCES"] + "/extensions/user_default/plantsim"
    zipfile.ZipFile(order["details"]["archive"]).extractall(extension)
    time.sleep(0.1)
    if os.path.exists(__file__ + ".fails"):
        sys.exit("No space left on device")
if order["task"] == "verb":
    print(*sys.argv[sys.argv.index("--command"):])
    sys.stdout.flush()
    os.kill(os.getpid(), 9) if sys.argv[-1] == "die" else sys.exit(int(sys.argv[-1]))
"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine that is not Debian and has no Blender, with an empty cache."""
    for name in ("BLENDER", "PLANTSIM_PROFILES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PLANTSIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(
        search, "_usual_places", lambda: [(tmp_path / "opt", f"blender*/blender{_SUFFIX}")]
    )
    monkeypatch.setattr(search, "PathFinder", SimpleNamespace(find_spec=lambda name: None))
    monkeypatch.setattr(apt, "is_debian_family", lambda: False)
    handler = signal.getsignal(signal.SIGTERM)
    yield tmp_path
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def fake_blender(machine):
    def create(where="bin", version="4.5.1", python="3.11", platform="linux-x64"):
        program = machine / where / "blender"
        program.parent.mkdir(parents=True, exist_ok=True)
        facts = json.dumps({"version": version, "python": python, "platform": platform})
        program.write_text(_FAKE_BLENDER.format(python=sys.executable, facts=facts))
        program.chmod(0o755)
        if _SUFFIX:
            program = program.with_suffix(_SUFFIX)
            program.write_text(f'@"{sys.executable}" "%~dp0blender" %*\n@rem {version}\n')
        return program

    return create


@pytest.fixture
def downloads(machine, monkeypatch):
    """The (platform, Python) of each `pip download`, which now writes empty wheels."""
    made = []

    def pip(command, doing):
        platform, python, folder = (
            command[command.index(option) + 1]
            for option in ("--platform", "--python-version", "--dest")
        )
        made.append((platform, python))
        tag = "cp" + python.replace(".", "")
        for project in ("numba", "llvmlite"):
            Path(folder, f"{project}-1.0-{tag}-{tag}-{platform}.whl").touch()

    monkeypatch.setattr(package, "call", pip)
    return made


@pytest.fixture
def checkout(machine, monkeypatch):
    """A small copy of PlantSim that a test may edit."""
    root = machine / "checkout"
    (root / "core" / "base").mkdir(parents=True)
    for name in ("__init__.py", "LICENSE", "blender_manifest.toml", "core/base/errors.py"):
        shutil.copy(package.ROOT / name, root / name)
    monkeypatch.setattr(package, "ROOT", root)
    monkeypatch.setattr(package, "MANIFEST", root / "blender_manifest.toml")
    return root
