"""Plants as a glTF scene with one animation, using no extension so that every engine loads it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Floats, Singles, singles, unit
from ...base.progress import Progress, Steps
from ..game.rig import Bound, Rig
from .glb import INDICES, VERTICES, Glb
from .materials import Materials, brightest
from .morphs import Morphs
from .parts import Part, directions, tangents, y_up


class Placement(NamedTuple):
    """One object that shows a plant, in Blender's axes."""

    name: str
    location: Floats
    rotation: Floats  # quaternion x, y, z, w
    scale: Floats
    travel: Floats | None = None  # (frames, 7) location and rotation, if they change
    # A node cannot shear. A child that is turned by this quaternion, under the scale, does that.
    inner: Floats | None = None


class Model(NamedTuple):
    """A plant, or one of its levels of detail. Arrays hold all the parts' vertices, end to end."""

    parts: Sequence[Part]
    rest: Floats
    attributes: Mapping[str, Singles]
    skin: Bound | None = None
    extras: Mapping[str, Any] = {}  # of its nodes


class Document:
    def __init__(self, seconds: float, *, loops: bool) -> None:
        self._glb, self._seconds, self._loops = Glb(), seconds, loops
        self._materials = Materials(self._glb)
        self._roots: list[int] = []
        self._samplers: list[dict[str, int]] = []
        self._channels: list[dict[str, Any]] = []
        self._times: dict[int, int] = {}

    def adding(
        self,
        models: Sequence[Model],
        motion: Morphs | Rig | None,
        placements: Sequence[Placement],
        *,
        is_stand: bool = False,
    ) -> Steps[None]:
        """Placements share the data. In a stand, only the first has nodes for all the levels."""
        parts, meshes = [part for model in models for part in model.parts], []
        endings = [f"_LOD{k}" for k in range(len(models))] if len(models) > 1 else [""]
        for model, ending in zip(models, endings, strict=True):
            name = placements[0].name + ending
            meshes.append((yield from self._mesh(name, model, parts, motion)))
        levels = [
            {"name": ending, "mesh": mesh, "extras": model.extras or None}
            for ending, mesh, model in zip(endings, meshes, models, strict=True)
        ]
        if isinstance(motion, Rig):
            self._add_rigged(levels, motion, placements)
            return
        nodes, copy = [], [levels[0] | {"name": "", "extras": {"plantsim_copy": meshes[0]}}]
        for index, placement in enumerate(placements):
            if not index % 2000:
                yield Progress("Writing", 1)
            shown = copy if is_stand and index else levels
            shown = self._named(shown, placement, is_first=not index)
            if placement.inner is None and len(shown) == 1:
                nodes.append(node := self._glb.add("nodes", **shown[0] | _node(placement)))
            else:
                children = [self._glb.add("nodes", **each, **_inner(placement)) for each in shown]
                name = placement.name + " Scale" * (len(shown) == 1)
                node = self._glb.add(
                    "nodes", children=children, **_node(placement) | {"name": name}
                )
                nodes += children
            self._roots.append(node)
            self._add_travel(node, placement)
        if motion is not None:
            self._animate(nodes, "weights", motion.weights.ravel(), len(motion.weights))

    def write(self, path: Path) -> None:
        self._glb.document["scene"] = self._glb.add("scenes", nodes=self._roots)
        if self._channels:
            name = "Wind-loop" if self._loops else "Wind"  # Godot loops by this ending.
            self._glb.add("animations", name=name, samplers=self._samplers, channels=self._channels)
        self._glb.write(path)

    def _named(
        self, levels: Sequence[dict[str, Any]], placement: Placement, *, is_first: bool
    ) -> list[dict[str, Any]]:
        """A level's extras name its plant by the first mesh. Its wind is written only once."""
        named = []
        for level in levels:
            extras = level["extras"] and dict(level["extras"])
            if extras and "plantsim_copy" not in extras:
                extras["plantsim_plant"] = levels[0]["mesh"]
                if not is_first:
                    extras.pop("plantsim_wind", None)
            named.append(level | {"name": placement.name + level["name"], "extras": extras})
        return named

    def _mesh(
        self, name: str, model: Model, parts: Sequence[Part], motion: Morphs | Rig | None
    ) -> Steps[int]:
        primitives, start = [], 0
        targets: dict[str, Any] = {"Lean": model.skin.lean} if model.skin else {}
        if isinstance(motion, Morphs):
            targets = {f"Sway {n}" if n else "Base": each for n, each in enumerate(motion.targets)}
        extras = {"targetNames": list(targets)} if targets else None
        for part in model.parts:
            yield Progress("Writing", start / len(model.rest))
            own = slice(start, start + len(part.source))
            primitive = self._primitive(part, model.rest[own], brightest(part.look, parts))
            for title, values in model.attributes.items():
                primitive["attributes"][title] = self._glb.accessor(singles(values[own]), VERTICES)
            if model.skin:
                primitive["attributes"] |= self._skinning(model.skin, own)
            if targets:
                primitive["targets"] = [
                    {"POSITION": self._glb.accessor(y_up(target[own]), VERTICES, bounds=True)}
                    for target in targets.values()
                ]
            primitives.append(primitive)
            start = own.stop
        return self._glb.add("meshes", name=name, primitives=primitives, extras=extras)

    def _primitive(self, part: Part, positions: Floats, bright: Floats) -> dict[str, Any]:
        glb, opacity = self._glb, np.ones(len(positions)) if part.opacity is None else part.opacity
        shade = np.round(np.c_[part.colour / bright, opacity].clip(0, 1) * 255).astype(np.uint8)
        attributes = {
            "POSITION": glb.accessor(y_up(positions), VERTICES, bounds=True),
            "NORMAL": glb.accessor(y_up(directions(part.normals)), VERTICES),
            "COLOR_0": glb.accessor(shade, VERTICES, normalized=True),
            # Godot makes tangents for every part, and so needs UVs even where there is no texture.
            "TEXCOORD_0": glb.accessor(singles(part.uv * (1, -1) + (0, 1)), VERTICES),
        }
        if part.look.normal is not None:
            attributes["TANGENT"] = glb.accessor(y_up(tangents(part, positions)), VERTICES)
        index = np.uint16 if len(positions) < 2**16 - 1 else np.uint32
        return {
            "attributes": attributes,
            "indices": glb.accessor(part.triangles.ravel().astype(index), INDICES),
            "material": self._materials.of(part.look, bright),
        }

    def _skinning(self, skin: Bound, own: slice) -> dict[str, int]:
        # Rounding the running total keeps the sum exact, as glTF demands.
        totals = np.round(np.cumsum(skin.weights[own], axis=1) * 65535)
        weights = np.diff(totals, axis=1, prepend=0).astype(np.uint16)
        joints = np.where(weights > 0, skin.joints[own], 0)
        index = np.uint8 if skin.joints.max() < 256 else np.uint16
        return {
            "JOINTS_0": self._glb.accessor(joints.astype(index), VERTICES),
            "WEIGHTS_0": self._glb.accessor(weights, VERTICES, normalized=True),
        }

    def _add_rigged(
        self, levels: Sequence[dict[str, Any]], rig: Rig, placements: Sequence[Placement]
    ) -> None:
        glb, heads, parent = self._glb, y_up(rig.bones.heads), rig.bones.parent
        inverse_bind = np.tile(np.eye(4, dtype=np.float32), (len(heads), 1, 1))
        inverse_bind[:, 3, :3] = -heads  # matrices are stored by column
        matrices, skeletons = glb.accessor(inverse_bind), []
        for index, placement in enumerate(placements):
            root = len(glb.document.get("nodes", ()))
            for bone, head in enumerate(heads - heads[parent.clip(0)]):
                children = (root + np.flatnonzero(parent == bone)).tolist() or None
                pose = {"translation": head.tolist()} if bone else _inner(placement)
                glb.add("nodes", name=rig.bones.name(bone), children=children, **pose)
            joints = list(range(root, root + len(heads)))
            skin = glb.add("skins", joints=joints, skeleton=root, inverseBindMatrices=matrices)
            # A skinned mesh ignores its own node's transform, so the skeleton carries it.
            transform = _node(placement) | {"name": f"{placement.name} Rig"}
            self._roots.append(glb.add("nodes", children=[root], **transform))
            self._add_travel(self._roots[-1], placement)
            named = self._named(levels, placement, is_first=not index)
            self._roots += (shown := [glb.add("nodes", skin=skin, **level) for level in named])
            self._animate(shown, "weights", np.ones(2), 2)
            skeletons.append(joints[1:])

        turns, places = rig.in_parents()
        for bone, nodes in enumerate(zip(*skeletons, strict=True), 1):
            self._animate(nodes, "translation", y_up(places[:, bone]), len(places))
            self._animate(nodes, "rotation", y_up(turns[:, bone]), len(turns))

    def _add_travel(self, node: int, placement: Placement) -> None:
        if (travel := placement.travel) is not None:
            self._animate([node], "translation", y_up(travel[:, :3]), len(travel))
            self._animate([node], "rotation", y_up(unit(travel[:, 3:])), len(travel))

    def _animate(self, nodes: Sequence[int], path: str, values: Any, keys: int) -> None:
        if keys not in self._times:
            seconds = singles(np.linspace(0, self._seconds, keys))
            self._times[keys] = self._glb.accessor(seconds, bounds=True)
        for node in nodes:
            target = {"node": node, "path": path}
            self._channels.append({"sampler": len(self._samplers), "target": target})
        output = self._glb.accessor(singles(values))
        self._samplers.append({"input": self._times[keys], "output": output})


def _node(placement: Placement) -> dict[str, Any]:
    return {
        "name": placement.name,
        "translation": y_up(placement.location).tolist(),
        "rotation": y_up(unit(placement.rotation)).tolist(),
        "scale": placement.scale[[0, 2, 1]].tolist(),
    }


def _inner(placement: Placement) -> dict[str, Any]:
    return {} if placement.inner is None else {"rotation": y_up(unit(placement.inner)).tolist()}
