"""Plants as a glTF scene with one animation, using no extension so that every engine loads it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Floats, singles, unit
from ...base.progress import Progress, Steps
from .glb import INDICES, VERTICES, Glb
from .morphs import Morphs
from .parts import Look, Part, directions, tangents
from .rig import Rig

_REPEAT, _CLAMP, _LINEAR, _TRILINEAR = 10497, 33071, 9729, 9987


class Placement(NamedTuple):
    """One object that shows a plant, in Blender's axes."""

    name: str
    location: Floats
    rotation: Floats  # quaternion x, y, z, w
    scale: Floats
    travel: Floats | None = None  # (frames, 7) location and rotation, if they change
    # A node cannot shear. A child that is turned by this quaternion, under the scale, does that.
    inner: Floats | None = None


class Document:
    def __init__(self, seconds: Floats) -> None:
        self._glb, self._seconds = Glb(), singles(seconds)
        self._roots: list[int] = []
        self._samplers: list[dict[str, int]] = []
        self._channels: list[dict[str, Any]] = []
        self._times: int | None = None

    def adding(
        self,
        parts: Sequence[Part],
        rest: Floats,
        motion: Morphs | Rig | None,
        placements: Sequence[Placement],
    ) -> Steps[None]:
        """`rest` holds all the parts' vertices, end to end. Placements share the plant's data."""
        primitives, start = [], 0
        for part in parts:
            yield Progress("Writing", start / len(rest))
            own = slice(start, start + len(part.source))
            primitives.append(self._primitive(part, rest[own]) | self._targets(motion, own))
            primitives[-1]["attributes"] |= self._skinning(motion, own)
            start = own.stop
        name = placements[0].name
        if isinstance(motion, Rig):
            self._add_rigged(
                self._glb.add("meshes", name=name, primitives=primitives), motion, placements
            )
            return
        names = None
        if motion is not None:
            names = {"targetNames": ["Base", *(f"Sway {n}" for n in range(1, len(motion.targets)))]}
        mesh = self._glb.add("meshes", name=name, primitives=primitives, extras=names)
        nodes = []
        for placement in placements:
            if placement.inner is None:
                nodes.append(node := self._glb.add("nodes", mesh=mesh, **_node(placement)))
            else:
                nodes.append(
                    self._glb.add("nodes", name=placement.name, mesh=mesh, **_inner(placement))
                )
                outer = _node(placement) | {"name": f"{placement.name} Scale"}
                node = self._glb.add("nodes", children=nodes[-1:], **outer)
            self._roots.append(node)
            self._add_travel(node, placement)
        if motion is not None:
            self._animate(nodes, "weights", motion.weights.ravel())

    def write(self, path: Path) -> None:
        self._glb.document["scene"] = self._glb.add("scenes", nodes=self._roots)
        if self._channels:
            self._glb.add(
                "animations", name="Wind", samplers=self._samplers, channels=self._channels
            )
        self._glb.write(path)

    def _primitive(self, part: Part, positions: Floats) -> dict[str, Any]:
        glb, look = self._glb, part.look
        # glTF's vertex colours stop at 1, and some engines ignore them. So the texture takes the
        # part's brightest colour, and the vertices only darken it.
        bright = np.maximum(np.quantile(part.colour, 0.99, axis=0), 1e-6)
        shade = np.full((len(positions), 4), 255, np.uint8)
        shade[:, :3] = np.round((part.colour / bright).clip(0, 1) * 255)
        attributes = {
            "POSITION": glb.accessor(_y_up(positions), VERTICES, bounds=True),
            "NORMAL": glb.accessor(_y_up(directions(part.normals)), VERTICES),
            "COLOR_0": glb.accessor(shade, VERTICES, normalized=True),
        }
        if look.textured:
            attributes["TEXCOORD_0"] = glb.accessor(singles(part.uv * (1, -1) + (0, 1)), VERTICES)
        if look.normal is not None:
            attributes["TANGENT"] = glb.accessor(_y_up(tangents(part, positions)), VERTICES)
        index = np.uint16 if len(positions) < 2**16 - 1 else np.uint32
        return {
            "attributes": attributes,
            "indices": glb.accessor(part.triangles.ravel().astype(index), INDICES),
            "material": self._material(look, bright),
        }

    def _material(self, look: Look, bright: Floats) -> int:
        colour = (look.colour * np.append(bright, 1)).clip(0, 1)
        masked = bool(colour[..., 3].min() < 0.5)
        surface: dict[str, Any] = {"metallicFactor": 0, "roughnessFactor": look.roughness}
        if colour.size > 4:
            colour[..., :3] = _srgb(colour[..., :3])
            surface["baseColorTexture"] = self._texture(look, "Colour", colour[..., : 3 + masked])
        else:
            surface["baseColorFactor"] = colour.ravel().tolist()
        return self._glb.add(
            "materials",
            name=look.name,
            pbrMetallicRoughness=surface,
            normalTexture=None
            if look.normal is None
            else self._texture(look, "Normal", look.normal),
            alphaMode="MASK" if masked else "OPAQUE",
            doubleSided=look.two_sided,
        )

    def _texture(self, look: Look, role: str, pixels: Any) -> dict[str, int]:
        glb, wrap = self._glb, _REPEAT if look.repeats else _CLAMP
        sampler = glb.add(
            "samplers", magFilter=_LINEAR, minFilter=_TRILINEAR, wrapS=wrap, wrapT=wrap
        )
        image = glb.image(f"{look.name} {role}", pixels)
        return {"index": glb.add("textures", sampler=sampler, source=image)}

    def _targets(self, motion: Morphs | Rig | None, own: slice) -> dict[str, Any]:
        if not isinstance(motion, Morphs):
            return {}
        offsets = (_y_up(target[own]) for target in motion.targets)
        return {
            "targets": [{"POSITION": self._glb.accessor(o, VERTICES, bounds=True)} for o in offsets]
        }

    def _skinning(self, motion: Morphs | Rig | None, own: slice) -> dict[str, int]:
        if not isinstance(motion, Rig):
            return {}
        # Rounding the running total keeps the sum exact, as glTF demands.
        totals = np.round(np.cumsum(motion.weights[own], axis=1) * 65535)
        weights = np.diff(totals, axis=1, prepend=0).astype(np.uint16)
        joints = np.where(weights > 0, motion.joints[own], 0)
        index = np.uint8 if len(motion.heads) <= 256 else np.uint16
        return {
            "JOINTS_0": self._glb.accessor(joints.astype(index), VERTICES),
            "WEIGHTS_0": self._glb.accessor(weights, VERTICES, normalized=True),
        }

    def _add_rigged(self, mesh: int, rig: Rig, placements: Sequence[Placement]) -> None:
        glb, heads = self._glb, _y_up(rig.heads)
        inverse_bind = np.tile(np.eye(4, dtype=np.float32), (len(heads), 1, 1))
        inverse_bind[:, 3, :3] = -heads  # matrices are stored by column
        matrices, skeletons = glb.accessor(inverse_bind), []
        for placement in placements:
            bones = [
                glb.add("nodes", name=f"Bone {index}", translation=heads[index].tolist())
                for index in range(1, len(heads))
            ]
            root = glb.add("nodes", name="Root", children=bones, **_inner(placement))
            skin = glb.add(
                "skins", joints=[root, *bones], skeleton=root, inverseBindMatrices=matrices
            )
            # A skinned mesh ignores its own node's transform, so the skeleton carries it.
            transform = _node(placement) | {"name": f"{placement.name} Rig"}
            self._roots.append(glb.add("nodes", children=[root], **transform))
            self._add_travel(self._roots[-1], placement)
            self._roots.append(glb.add("nodes", name=placement.name, mesh=mesh, skin=skin))
            skeletons.append(bones)

        half = np.linalg.norm(rig.turns, axis=2, keepdims=True) / 2
        turns = np.concatenate([unit(rig.turns) * np.sin(half), np.cos(half)], axis=2)
        for index, nodes in enumerate(zip(*skeletons, strict=True), 1):
            self._animate(nodes, "translation", _y_up(rig.heads[index] + rig.shifts[:, index]))
            self._animate(nodes, "rotation", _y_up(turns[:, index]))

    def _add_travel(self, node: int, placement: Placement) -> None:
        if placement.travel is not None:
            self._animate([node], "translation", _y_up(placement.travel[:, :3]))
            self._animate([node], "rotation", _y_up(unit(placement.travel[:, 3:])))

    def _animate(self, nodes: Sequence[int], path: str, values: Any) -> None:
        if self._times is None:
            self._times = self._glb.accessor(self._seconds, bounds=True)
        for node in nodes:
            target = {"node": node, "path": path}
            self._channels.append({"sampler": len(self._samplers), "target": target})
        self._samplers.append({"input": self._times, "output": self._glb.accessor(singles(values))})


def _node(placement: Placement) -> dict[str, Any]:
    return {
        "name": placement.name,
        "translation": _y_up(placement.location).tolist(),
        "rotation": _y_up(unit(placement.rotation)).tolist(),
        "scale": placement.scale[[0, 2, 1]].tolist(),
    }


def _inner(placement: Placement) -> dict[str, Any]:
    return {} if placement.inner is None else {"rotation": _y_up(unit(placement.inner)).tolist()}


def _y_up(vectors: Any) -> Any:
    """Blender's x, y, z as glTF's x, z, -y, in float32. A fourth component stays."""
    turned = np.array(vectors, np.float32, order="C")
    turned[..., 1], turned[..., 2] = vectors[..., 2], -vectors[..., 1]
    return turned


def _srgb(linear: Any) -> Any:
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
