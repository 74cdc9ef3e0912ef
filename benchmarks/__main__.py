"""Measure PlantSim's speed and memory against their targets: `./run python benchmarks`.

Each topic runs in a Blender of its own, so that none inherits another's memory or loaded kernels.
The status is 0 if every topic ran, whether or not it met its targets.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from measure import JOURNAL

HERE = Path(__file__).resolve().parent

# Each topic's script and arguments.
TOPICS = {
    "trees": ["trees.py"],
    "shaping": ["shaping.py"],
    "lsystem": ["lsystem.py"],
    "peers": ["peers.py"],
    "wheat": ["wheat.py"],
    "collisions": ["collisions.py"],
    "light": ["light.py"],
    "wind": ["wind.py"],
    "stands": ["stands.py", "forest", "field", "meadow", "culling"],
    "large-forest": ["stands.py", "large-forest"],
    "hectare": ["stands.py", "hectare"],
    "scans": ["scans.py", "small", "large"],
    "plot": ["scans.py", "hectare"],
    "physics": ["physics.py"],
    "exports": ["exports.py"],
    "startup": ["startup.py"],
    "slices": ["slices.py"],
    "limits": ["limits.py"],
    "scaling": ["scaling.py"],
}
# These hold no speed target, and run only when they are named.
STUDIES = {
    script.stem: [script.name]
    for script in (HERE / "collisions_table.py", *sorted(HERE.glob("accuracy_*.py")))
}
PEERS = {
    "fcl": "the folder that holds python-fcl's package `fcl`, for Blender's Python",
    "sapling": "Sapling's own folder, such as add_curve_sapling",
    "modular-tree": "Modular Tree's own folder, with its wheel's `m_tree` unpacked in it",
}
_LOG_ENDING = 2000  # characters of a failed topic's output to show


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    choices = f"by default {', '.join(TOPICS)}; also {', '.join(STUDIES)}"
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=choices)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every figure")
    for peer, meaning in PEERS.items():
        parser.add_argument(f"--{peer}", type=folder, metavar="FOLDER", help=meaning)
    given = parser.parse_args()
    if unknown := [name for name in given.topics if name not in TOPICS | STUDIES]:
        parser.error(f"there is no topic {unknown[0]}; {choices}")
    if given.json and not given.json.parent.is_dir():
        parser.error(f"cannot write {given.json}: its folder is missing")
    return given


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def measured(name: str, given: argparse.Namespace) -> dict[str, Any]:
    script, *words = (TOPICS | STUDIES)[name]
    paths = [given.fcl, given.modular_tree, given.sapling and given.sapling.parent]
    if name == "peers" and given.sapling:
        words = ["--sapling", given.sapling.name]
    print(f"\n{name}", flush=True)
    start = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="plantsim-") as scratch:
        journal = Path(scratch, "figures")
        journal.touch()
        search = [str(path) for path in (*paths, os.environ.get("PYTHONPATH")) if path]
        ended = subprocess.run(
            [sys.executable, "-P", "-m", "plantsim.launcher", "run", HERE / script, *words],
            env=os.environ | {JOURNAL: str(journal), "PYTHONPATH": os.pathsep.join(search)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        figures = [json.loads(line) for line in journal.read_text(encoding="utf-8").splitlines()]
    for figure in figures:
        print(" ", figure["line"], flush=True)
    failed = ended.returncode != 0 or not figures
    if failed:
        print(f"  FAILED with status {ended.returncode}:\n{ended.stdout[-_LOG_ENDING:]}")
    return {"failed": failed, "seconds": time.perf_counter() - start, "figures": figures}


def main() -> int:
    given = arguments()
    topics = {name: measured(name, given) for name in given.topics or TOPICS}
    figures = [(name, figure) for name, topic in topics.items() for figure in topic["figures"]]
    verdicts = [figure.get("met") for _, figure in figures]
    taken = sum(topic["seconds"] for topic in topics.values())
    print(
        f"\n{verdicts.count(True)} targets met and {verdicts.count(False)} missed in {taken:.0f} s"
    )
    for name, figure in figures:
        line = figure.pop("line")
        if figure.get("met") is False or "skipped" in figure:
            print(f"  {name}: {' '.join(line.split())}")
    failed = [name for name, topic in topics.items() if topic["failed"]]
    if failed:
        print(f"Failed: {', '.join(failed)}")
    if given.json:
        machine = {"system": platform.platform(), "cores": os.cpu_count()}
        text = json.dumps({"machine": machine, "topics": topics}, indent=2, ensure_ascii=False)
        given.json.write_text(text + "\n", encoding="utf-8")
    return 1 if failed else 0


sys.exit(main())
