"""The `plantsim` command: its own verbs, and forwarding the others to Blender."""

from __future__ import annotations

import argparse
import io
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from ..core.base.errors import PlantSimError
from ..core.base.files import remove_draft
from ..core.pipeline.verbs import VERBS
from . import batch, package, profile, search
from .blender import Launch
from .system import say

_INTERRUPTED = 128 + signal.SIGINT  # The shell's status for Ctrl-C.
_GRACE_SECONDS = 2  # How long Blender gets to stop after Ctrl-C. A render does not stop by itself.
_USUAL_STATUSES = (0, 1, 2, _INTERRUPTED)  # With any other, PlantSim has not said what happened.


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(message)
        sys.exit(2)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot encode every name.
        sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, _terminate)
    try:
        if arguments and arguments[0] in VERBS:
            return _forward(arguments)
        if arguments[:1] == ["batch"]:
            end = arguments.index("--") if "--" in arguments else len(arguments)
            return batch.run(_parser().parse_args(arguments[:end]), arguments[end + 1 :])
        options = _parser().parse_args(arguments or ["--help"])
        if options.verb == "run":
            # argparse would drop a "--" that is meant for the script.
            return _run(options.script, arguments[2:])
        if options.verb == "install":
            _install()
        else:
            platforms = options.platform or list(package.WHEEL_PLATFORMS)
            pythons = options.python or package.PYTHONS
            print(*package.build(options.output, platforms, pythons), sep="\n")
    except (PlantSimError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="plantsim",
        description="Grow trees and wheat in Blender, and move them with real mechanics.",
        epilog="`plantsim VERB --help` lists a verb's options. Set BLENDER to choose the Blender.",
    )
    parser.add_argument("--version", action="version", version=f"plantsim {package.version()}")
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, summary in VERBS.items():
        verbs.add_parser(name, help=summary)

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return verbs.add_parser(name, help=summary, description=summary)

    batch.declare(add("batch", "run a table of jobs, or a script over seeds, on many cores"))
    add("install", "install the extension in your own Blender profile")
    run = add("run", "run a Python script in Blender with PlantSim enabled")
    run.add_argument("script", type=Path)
    run.add_argument("arguments", nargs=argparse.REMAINDER, help='put after "--" in sys.argv')
    zips = add("package", "build the extension zips, one for each platform")
    zips.add_argument(
        "-o", "--output", type=Path, default=Path("dist"), metavar="FOLDER", help="default: dist"
    )
    zips.add_argument(
        "--python",
        action="extend",
        nargs="+",
        type=_python_version,
        help=f"the Pythons to carry wheels for; default: {' '.join(package.PYTHONS)}",
    )
    zips.add_argument(
        "--platform",
        action="extend",
        nargs="+",
        choices=list(package.WHEEL_PLATFORMS),
        help="default: all",
    )
    return parser


def _python_version(text: str) -> str:
    if not re.fullmatch(r"3\.(1[1-9]|[2-9][0-9])", text):
        raise argparse.ArgumentTypeError(f"{text} is not a Python version from 3.11 on")
    return text


def _forward(arguments: list[str]) -> int:
    blender = search.find()
    ready = profile.prepare(blender)
    with tempfile.NamedTemporaryFile(prefix="plantsim-", suffix=".log", delete=False) as file:
        log = Path(file.name)
    status = 0
    try:
        status = _wait(blender.verb(arguments, ready, log))
    finally:
        if status in _USUAL_STATUSES:
            log.unlink()
    if status not in _USUAL_STATUSES:
        say(f"{blender} stopped with status {status}; its output is in {log}")
    return status


def _run(script: Path, arguments: list[str]) -> int:
    if not script.is_file():
        raise PlantSimError(f"cannot run {script}: there is no such file")
    blender = search.find()
    return _wait(blender.script(script, arguments, profile.prepare(blender)))


def _install() -> None:
    blender = search.find()
    if blender.is_module:
        raise PlantSimError("the bpy module has no profile of yours: set BLENDER to a Blender")
    profile.install(blender, None)
    print(f"PlantSim {package.version()} is installed and enabled in {blender}")


def _wait(launch: Launch) -> int:
    """Blender's exit status, as a shell would give it. Blender does not outlive the launcher."""
    with (
        _drafts_removed() as journal,
        subprocess.Popen(
            launch.command, env={**launch.environment, "PLANTSIM_DRAFTS": str(journal)}
        ) as process,
    ):
        try:
            while (status := process.poll()) is None:  # On Windows, Ctrl-C cannot end a wait.
                time.sleep(0.02)
        except KeyboardInterrupt:  # Ctrl-C has reached Blender too.
            try:
                status = process.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                raise KeyboardInterrupt from None
        finally:
            process.kill()
    return status if status >= 0 else 128 - status


@contextmanager
def _drafts_removed() -> Iterator[Path]:
    """A file in which `staged` lists its drafts, which a killed Blender leaves behind."""
    with tempfile.TemporaryDirectory(prefix="plantsim-") as folder:
        journal = Path(folder, "drafts")
        journal.touch()
        try:
            yield journal
        finally:
            *drafts, _unfinished_entry = journal.read_bytes().split(b"\0")
            for draft in drafts:
                remove_draft(Path(os.fsdecode(draft)))


def _terminate(number: int, frame: object) -> NoReturn:
    """Leave through the `finally` blocks, which stop Blender and remove unfinished folders."""
    sys.exit(128 + number)
