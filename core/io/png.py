"""PNG files whose samples are exactly an array's, which Blender's own writer would alter."""

from __future__ import annotations

import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by the number of channels: grey, RGB, RGBA


def png(pixels: NDArray[np.uint8] | NDArray[np.uint16]) -> bytes:
    """`pixels` are (rows from the top, columns, channels)."""
    rows, columns, channels = pixels.shape
    depth = 8 * pixels.itemsize
    header = struct.pack(">IIBBBBB", columns, rows, depth, _COLOUR_TYPES[channels], 0, 0, 0)
    octets = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).view(np.uint8)
    # Filter 2 stores each row as its difference from the one above.
    lines = np.diff(octets.reshape(rows, -1), axis=0, prepend=np.uint8(0))
    data = zlib.compress(np.insert(lines, 0, 2, axis=1).tobytes())
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", data) + _chunk(b"IEND")


def srgb(linear: NDArray[Any]) -> NDArray[Any]:
    """Colours from 0 to 1, as pictures store them."""
    curved = 1.055 * linear ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear < 0.0031308, 12.92 * linear, curved))


def _chunk(kind: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
