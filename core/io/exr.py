"""OpenEXR files whose half floats have exactly an array's bits."""

from __future__ import annotations

import struct

import numpy as np
from numpy.typing import NDArray

_MAGIC, _VERSION, _HALF = 20000630, 2, 1


def exr(pixels: NDArray[np.float16]) -> bytes:
    """`pixels` are (rows from the top, columns, RGBA). They are stored uncompressed."""
    rows, columns, _ = pixels.shape
    window = struct.pack("<4i", 0, 0, columns - 1, rows - 1)
    channels = b"".join(struct.pack("<cxi4xii", bytes([name]), _HALF, 1, 1) for name in b"ABGR")
    attributes = [
        (b"channels", b"chlist", channels + b"\0"),
        (b"compression", b"compression", b"\0"),
        (b"dataWindow", b"box2i", window),
        (b"displayWindow", b"box2i", window),
        (b"lineOrder", b"lineOrder", b"\0"),
        (b"pixelAspectRatio", b"float", struct.pack("<f", 1)),
        (b"screenWindowCenter", b"v2f", bytes(8)),
        (b"screenWindowWidth", b"float", struct.pack("<f", 1)),
    ]
    header = struct.pack("<ii", _MAGIC, _VERSION)
    for name, kind, value in attributes:
        header += name + b"\0" + kind + b"\0" + struct.pack("<i", len(value)) + value
    lines = [
        struct.pack("<ii", y, 8 * columns) + row[:, ::-1].T.astype("<f2").tobytes()
        for y, row in enumerate(pixels)
    ]
    offsets = len(header) + 1 + 8 * rows + len(lines[0]) * np.arange(rows)
    return header + b"\0" + struct.pack(f"<{rows}Q", *offsets) + b"".join(lines)
