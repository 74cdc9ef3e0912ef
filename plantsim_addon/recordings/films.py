"""Videos and image sequences, decoded by Blender.

An image datablock gives the pixels of whichever frame of a video was last asked for, and scaling
is the one call that asks for a frame without a window. The sequencer could do it too, but only by
rendering every frame to a file.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Singles, floats, singles
from ...core.base.errors import PlantSimError
from ...core.measure.depth import KINECT_RATE
from ...core.measure.markers import Film

_LONGEST_SIDE = 1400  # px. Larger frames are scaled down, which averages and so keeps precision.
_HELD_BYTES = 400_000_000  # of decoded frames, which Blender keeps until told otherwise
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


def is_film(path: Path) -> bool:
    return path.is_dir() or _is_image(path) or path.suffix.lower() in _extensions("movie")


@contextmanager
def opened(path: Path, depth: Path | None, rate: float) -> Iterator[Film]:
    """A video, a folder of frames or one frame of a sequence. A `rate` of 0 takes the video's."""
    with ExitStack() as stack:
        if path.is_dir() or _is_image(path):
            files = _sequence(path)
            frames = _frame_numbers(files)
            with _loaded(bpy.data.images, files[0]) as image:
                size = _size(image, files[0])
            colour = _sequence_reader(files, size)
            rate = rate or (KINECT_RATE if depth else 0)
        else:
            image = stack.enter_context(_loaded(bpy.data.images, path))
            size, frames = _size(image, path), list(range(image.frame_duration))
            colour = _video_reader(image, size)
            with _loaded(bpy.data.movieclips, path) as clip:
                rate = rate or clip.fps
        if not rate > 0:
            raise PlantSimError(f"{path.name} has no frame rate; give it with --rate")
        if len(frames) < 2:
            raise PlantSimError(f"{path.name} is a single picture, not a film")
        depths = _depth_reader(depth, len(frames)) if depth else None
        yield Film(path.name, floats(frames), rate, size, colour, depths)


def _extensions(kind: str) -> frozenset[str]:
    return frozenset(getattr(bpy.path, f"extensions_{kind}"))


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in _extensions("image")


def _sequence(path: Path) -> list[Path]:
    """The files that differ from `path` only in their last number, or a folder's one such set."""
    if not path.exists():
        raise PlantSimError(f"cannot read {path}: No such file or directory")
    sets: dict[tuple[str, str, str], list[tuple[int, Path]]] = {}
    for file in (path if path.is_dir() else path.parent).iterdir():
        match = _NUMBERED.fullmatch(file.stem)
        if match and _is_image(file) and not file.name.startswith("."):
            pattern = re.sub(r"\d+", "#", match[1]) if "." in file.stem else match[1]
            number = int(re.sub(r"\D", "", file.stem) if "." in file.stem else match[2])
            sets.setdefault((pattern, match[3], file.suffix), []).append((number, file))
    found = [[file for _, file in sorted(files)] for files in sets.values()]
    if not path.is_dir():
        return next((files for files in found if path in files), [path])
    if len(found) != 1:
        raise PlantSimError(
            f"{path} holds {len(found)} sequences of numbered pictures; name a frame of one"
        )
    return found[0]


def _frame_numbers(files: list[Path]) -> list[int]:
    """Numbers that mostly go up by one show where frames were dropped. Others are only an order."""
    numbers = [int(re.findall(r"\d+", "0 " + file.stem)[-1]) for file in files]
    steps = np.diff(numbers)
    counted = len(steps) and steps.min() > 0 and np.median(steps) == 1
    return numbers if counted else list(range(len(files)))


@contextmanager
def _loaded(blocks: Any, path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise PlantSimError(f"cannot read {path}: No such file or directory")
    try:
        block = blocks.load(str(path))
    except RuntimeError as error:
        raise PlantSimError(f"Blender cannot decode {path}") from error
    try:
        yield block
    finally:
        blocks.remove(block)


def _size(image: Any, path: Path) -> tuple[int, int]:
    width, height = image.size
    if not width * height:
        raise PlantSimError(f"Blender cannot decode {path}")
    return width, height


def _reduced(size: tuple[int, int]) -> tuple[int, int]:
    factor = -(-max(size) // _LONGEST_SIDE)
    return max(size[0] // factor, 1), max(size[1] // factor, 1)


def _pixels(image: Any) -> Singles:
    """(rows, columns, channels), top row first."""
    width, height = image.size
    values = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    return values[::-1]


def _display_colours(image: Any) -> Singles:
    """Blender hands over 8-bit pictures as they are stored, and deeper ones as linear light."""
    colours = singles(_pixels(image)[..., :3])
    return (
        singles(np.clip(np.nan_to_num(colours), 0, 1) ** (1 / 2.2)) if image.is_float else colours
    )


def _video_reader(image: Any, size: tuple[int, int]) -> Callable[[int], Singles]:
    width, height = _reduced(size)
    held = max(_HELD_BYTES // (16 * width * height), 1)

    def read(index: int) -> Singles:
        if index % held == 0:
            image.buffers_free()
        try:
            image.scale(width, height, frame=index + 1)
        except RuntimeError as error:
            raise PlantSimError(
                f"Blender cannot decode frame {index + 1} of {image.name}"
            ) from error
        return _display_colours(image)

    return read


def _sequence_reader(files: list[Path], size: tuple[int, int]) -> Callable[[int], Singles]:
    def read(index: int) -> Singles:
        with _loaded(bpy.data.images, files[index]) as image:
            if _size(image, files[index]) != size:
                raise PlantSimError(f"{files[index].name} is not the size of {files[0].name}")
            image.scale(*_reduced(size))
            return _display_colours(image)

    return read


def _depth_reader(path: Path, count: int) -> Callable[[int], Singles]:
    files = _sequence(path)
    if len(files) != count:
        raise PlantSimError(f"there are {count} colour frames but {len(files)} depth frames")

    def read(index: int) -> Singles:
        file = files[index]
        with _loaded(bpy.data.images, file) as image:
            image.colorspace_settings.is_data = True  # or Blender would take depths for sRGB
            _size(image, file)
            if not image.is_float or file.suffix.lower() not in (".png", ".tif", ".tiff"):
                raise PlantSimError(f"{file.name} is no depth frame: it must be 16-bit PNG or TIFF")
            return singles(np.rint(_pixels(image)[..., 0] * 65535))

    return read
