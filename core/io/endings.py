"""Whether a picture or a film was written to its end. Blender does not say when it was not."""

from __future__ import annotations

import os
import struct
from pathlib import Path
from typing import BinaryIO

_ENDINGS = {".png": b"IEND\xae\x42\x60\x82", ".jpg": b"\xff\xd9"}


def is_whole(path: Path) -> bool:
    """Of a .png, .jpg or .mp4."""
    size = path.stat().st_size if path.exists() else 0
    if size < 16:
        return False
    with path.open("rb") as file:
        if ending := _ENDINGS.get(path.suffix.lower()):
            file.seek(-len(ending), os.SEEK_END)
            return file.read() == ending
        return _has_index(file, size)


def _has_index(film: BinaryIO, size: int) -> bool:
    """An MP4 is boxes end to end, and the one that indexes its frames is written last."""
    start, kinds = 0, set()
    while start + 16 <= size:
        film.seek(start)
        length, kind, long_length = struct.unpack(">I4sQ", film.read(16))
        kinds.add(kind)
        start += max(long_length if length == 1 else length or size, 8)
    return start == size and b"moov" in kinds
