"""The binary glTF 2.0 container: one JSON document, and one buffer of arrays and PNG images."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.errors import PlantSimError
from ...io.png import png

VERTICES, INDICES = 34962, 34963  # what a buffer view is for
_COMPONENTS = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_LARGEST = 2**32 - 2**26  # bytes. Lengths have 32 bits, and the document needs some.


class Glb:
    def __init__(self) -> None:
        self.document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "PlantSim"}}
        self._chunks: list[bytes] = []
        self._size = 0

    def add(self, kind: str, **entry: Any) -> int:
        """Append to one of the document's lists, and return the index. None values are left out."""
        entries = self.document.setdefault(kind, [])
        entries.append({key: value for key, value in entry.items() if value is not None})
        return len(entries) - 1

    def accessor(
        self,
        values: NDArray[Any],
        target: int | None = None,
        *,
        bounds: bool = False,
        normalized: bool = False,
    ) -> int:
        """Store an array of float32 or unsigned integers, an element to a row."""
        # numpy is many times slower to reduce three columns at once.
        columns: Any = values.reshape(len(values), -1).T if bounds else []
        return self.add(
            "accessors",
            bufferView=self._view(values.tobytes(), target),
            componentType=_COMPONENTS[values.dtype.name],
            count=len(values),
            type=_TYPES[values.shape[1:]],
            normalized=normalized or None,
            min=[each.min().item() for each in columns] or None,
            max=[each.max().item() for each in columns] or None,
        )

    def image(self, name: str, pixels: NDArray[np.uint8]) -> int:
        """Store (rows from the top, columns, 3 or 4)."""
        view = self._view(png(pixels), None)
        return self.add("images", name=name, bufferView=view, mimeType="image/png")

    def write(self, path: Path) -> None:
        whole = self.document | {"buffers": [{"byteLength": self._size}]}
        text = json.dumps(whole, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + self._size))
            file.write(struct.pack("<I4s", len(text), b"JSON") + text)
            file.write(struct.pack("<I4s", self._size, b"BIN\0"))
            file.writelines(self._chunks)

    def _view(self, data: bytes, target: int | None) -> int:
        offset, padding = self._size, bytes(-len(data) % 4)
        self._chunks += [data, padding]
        self._size += len(data) + len(padding)
        if self._size > _LARGEST:
            raise PlantSimError("a .glb holds at most 4 GB; export fewer plants, or use a rig")
        return self.add(
            "bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), target=target
        )
