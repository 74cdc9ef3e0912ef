"""The files that a command writes. They appear together at the end, or not at all."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ...core.base.files import require_apart, staged
from ...core.base.parameters import Group, integer
from ...core.base.progress import finish
from ...core.encode.gltf.parameters import ExportParameters
from ...core.encode.labelled.formats import WRITERS
from ...core.io.picture import Picture
from ...core.pipeline.verbs import OUTPUTS
from ..blender import current
from ..export import fbx, geometry, gltf
from ..plant import records
from ..scene import rendering, stage
from .arguments import add_flags, given
from .console import ProgressLines, say

FPS = 24
EXPORTERS = {".glb": gltf.exporting, ".fbx": fbx.exporting}


class Export(NamedTuple):
    options: ExportParameters
    path: Path  # as the user gave it, after which side files are named


@dataclass(frozen=True)
class Shot(Group):
    frames: int = integer(240, "Frames", "Length of the shot, from frame 1 at 24 fps", (1, 300_000))


def declare(
    parser: argparse.ArgumentParser, flags: str, suffixes: Collection[str], summary: str
) -> None:
    """A file to write. Spaces part the `flags` that name it."""
    assert all(flag in OUTPUTS for flag in flags.split() if flag.startswith("--")), flags

    def parse(text: str) -> Path:
        if Path(text).suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f"{text} must end in {' or '.join(suffixes)}")
        return Path(text)

    parser.add_argument(*flags.split(), type=parse, metavar="FILE", help=summary)


def declare_shot(parser: argparse.ArgumentParser) -> None:
    declare(parser, "--report", [".json"], "write what was measured")
    add_flags(parser, "Shot", Shot())
    add_flags(parser, "Picture", Picture())


def declare_files(parser: argparse.ArgumentParser, *, of_stand: bool = False) -> None:
    exported = [*EXPORTERS, *(() if of_stand else WRITERS)]
    saving = "save the scene as .blend, or export it as " + ", ".join(exported)
    declare(parser, "-o --output", [".blend", *exported], saving)
    declare(parser, "--render", rendering.FORMATS, "render frame 1 (.png, .jpg) or the shot (.mp4)")
    declare_shot(parser)
    add_flags(parser, "Export to .glb or .fbx", ExportParameters())


def export_options(arguments: argparse.Namespace) -> Export:
    return Export(ExportParameters(**given(arguments, ExportParameters())), arguments.output)


def begin_shot(arguments: argparse.Namespace) -> dict[str, Any]:
    """Start an empty scene of the asked length. Returns the picture's settings, checked."""
    shot, picture = Shot(**given(arguments, Shot())), Picture(**given(arguments, Picture()))
    stage.clear()
    scene = current.scene()
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, 1, shot.frames
    return picture.values()


@contextmanager
def drafts(arguments: argparse.Namespace, *paths: Path | None) -> Iterator[list[Path | None]]:
    """A scratch path for each wanted file. An unwritable place is found before any work."""
    values = (each if isinstance(each, list) else [each] for each in vars(arguments).values())
    inputs = (
        Path(value)
        for value in chain.from_iterable(values)
        if isinstance(value, str | Path) and not any(value is path for path in paths)
    )
    require_apart(filter(None, paths), inputs)
    with ExitStack() as stack:
        yield [path and stack.enter_context(staged(path.resolve())) for path in paths]
    for path in filter(None, paths):
        say(f"Wrote {path}")


def write(
    files: Sequence[Path | None],
    report: Callable[[], dict[str, Any]],
    export: Export | None = None,
    still: int = 1,
) -> None:
    """Write the scene, its render and the report to those of the three `files` that are wanted."""
    scene, picture, measures = files
    current.scene().frame_set(1)
    exported, plants = {}, list(filter(records.is_plant, current.scene().objects))
    if scene is not None and export and scene.suffix in EXPORTERS:
        steps = EXPORTERS[scene.suffix](scene, plants, export.options, export.path.resolve())
        exported["export"] = finish(steps, ProgressLines("Export"))
    elif scene is not None and scene.suffix.lower() in WRITERS:
        exported["export"] = finish(geometry.exporting(scene, plants), ProgressLines("Export"))
    elif scene is not None:
        stage.save(scene)
    if picture is not None:
        say("Rendering")
        current.scene().frame_set(still)
        rendering.render(picture)
    if measures is not None:
        measures.write_text(json.dumps(report() | exported, indent=2) + "\n", encoding="utf-8")
