"""Users' files and meshes as parameter values. A recipe keeps a copy, so they may go away."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Floats, Ints, Singles, floats, ints, singles
from .errors import PlantSimError
from .files import read_text


@dataclass(frozen=True)
class Text:
    name: str
    body: str

    @classmethod
    def read(cls, path: str | Path) -> Text:
        return cls(Path(path).name, read_text(Path(path)))

    def stored(self) -> dict[str, Any]:
        return {"name": self.name, "body": self.body}

    @classmethod
    def restored(cls, data: object) -> Text:
        match data:
            case {"name": str(name), "body": str(body)}:
                return cls(name, body)
        raise PlantSimError(f"it must hold a name and a body, not {data!r:.60}")


_VERTEX = np.dtype([("position", "<f4", 3), ("weight", "<f4")])
_FACE = np.dtype([("corners", "<i4", 3), ("uv", "<f4", (3, 2)), ("slot", "<i4")])


@dataclass(frozen=True)
class Geometry:
    """A triangle mesh. Its arrays are held as bytes, so that recipes compare by value."""

    name: str
    vertex_bytes: bytes
    face_bytes: bytes
    materials: tuple[str, ...] = ()  # the name in each material slot

    @classmethod
    def of(
        cls,
        name: str,
        vertices: Any,
        triangles: Any,
        uv: Any = 0,
        slot: Any = 0,
        materials: tuple[str, ...] = (),
        weights: Any = 1,
    ) -> Geometry:
        faces = np.zeros(len(triangles), _FACE)
        faces["corners"], faces["uv"], faces["slot"] = np.reshape(triangles, (-1, 3)), uv, slot
        points = np.zeros(len(vertices), _VERTEX)
        points["position"], points["weight"] = np.reshape(vertices, (-1, 3)), weights
        return cls(name, points.tobytes(), faces.tobytes(), materials)

    @classmethod
    def of_lines(cls, name: str, lines: Sequence[Any]) -> Geometry:
        """Polylines, with a flat triangle for each segment. A closed one ends at its start."""
        ends = np.cumsum([len(line) for line in lines])
        tails = np.setdiff1d(np.arange(ends[-1]), ends - 1)
        return cls.of(name, np.concatenate(lines), tails[:, None] + [0, 1, 1])

    @property
    def lines(self) -> list[Floats]:
        """Those that `of_lines` was given, less any repeated point and any line of no length."""
        tails, heads, thirds = self.triangles.T
        if (heads != thirds).any():
            raise PlantSimError(f"{self.name!r} is a mesh, and a curve is needed")
        vertices = self.vertices
        lines = np.split(vertices, np.setdiff1d(np.arange(1, len(vertices)), tails + 1))
        steps = (np.linalg.norm(np.diff(line, axis=0), axis=1) for line in lines)
        lines = [line[np.r_[True, step > 1e-4]] for line, step in zip(lines, steps, strict=True)]
        if not (lines := [line for line in lines if len(line) > 1]):
            raise PlantSimError(f"curve {self.name!r} has no length")
        return lines

    def __post_init__(self) -> None:
        if not self.face_bytes:
            raise PlantSimError(f"mesh {self.name!r} has no faces")
        vertices, triangles = self.vertices, self.triangles
        if triangles.min() < 0 or triangles.max() >= len(vertices):
            raise PlantSimError(f"mesh {self.name!r} has faces that name missing vertices")
        if not (np.isfinite(vertices).all() and np.isfinite(self.weights).all()):
            raise PlantSimError(f"mesh {self.name!r} has coordinates that are not finite")

    @property
    def vertices(self) -> Floats:
        return floats(np.frombuffer(self.vertex_bytes, _VERTEX)["position"])

    @property
    def weights(self) -> Floats:
        """(vertices,) in the vertex group `density`; 1 if there is no such group."""
        return floats(np.frombuffer(self.vertex_bytes, _VERTEX)["weight"])

    @property
    def triangles(self) -> Ints:
        return ints(self._faces["corners"].copy())

    @property
    def uv(self) -> Singles:
        """(triangles, 3, 2)"""
        return singles(self._faces["uv"].copy())

    @property
    def slot(self) -> Ints:
        """(triangles,) index into `materials`, or 0 if there are none."""
        return ints(np.clip(self._faces["slot"], 0, max(len(self.materials) - 1, 0)))

    @property
    def _faces(self) -> Any:
        return np.frombuffer(self.face_bytes, _FACE)

    def stored(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "vertices": base64.b64encode(self.vertex_bytes).decode(),
            "faces": base64.b64encode(self.face_bytes).decode(),
            "materials": list(self.materials),
        }

    @classmethod
    def restored(cls, data: object) -> Geometry:
        match data:
            case {
                "name": str(name),
                "vertices": str(points),
                "faces": str(faces),
                "materials": [*m],
            }:
                return cls(name, base64.b64decode(points), base64.b64decode(faces), (*map(str, m),))
        raise PlantSimError("it must hold a name, vertices, faces and materials")
