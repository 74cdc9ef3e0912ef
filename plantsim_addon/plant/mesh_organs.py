"""Reads any mesh object as organs: labelled triangles, and instanced shoots left as instances."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.base.arrays import Floats, Ints, floats, ints
from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps
from ...core.collide.gathering import MeshOrgans, shoots_on
from ...core.collide.meshes import Copies
from ...core.collide.scene import Exemptions
from ...core.plant.organs import OrganKind, Shapes
from ...core.spatial.components import mesh_components
from ..blender import checks, meshes
from . import foliage, storage

_MOST_IDS = 50_000_000  # A plant's exemptions are indexed by organ id.


def read(target: Any) -> Steps[MeshOrgans]:
    own = labelled(target)
    if (organ := _layer(target.data, "organ_id", "FACE")) is not None:
        ids = np.append(organ, own.shoots.organ)
        if ((ids >= 0) & (ids < _MOST_IDS)).all():
            with suppress(PlantSimError):  # Any mesh can be checked, with no exemptions.
                plant, applied = yield from storage.plant_of(target)
                exemptions = Exemptions.of_plant(plant, int(ids.max()) + 1).transformed(applied)
                return own._replace(exemptions=exemptions)
    return own


def labelled(target: Any) -> MeshOrgans:
    """Without the exemptions, for which the stored plant must be read."""
    if target.type != "MESH":
        raise PlantSimError(f"{target.name} is not a mesh")
    checks.require_object_mode(target)
    data = target.data
    vertices, (triangles, face) = meshes.positions(data), meshes.triangles(data)
    shoots, anchors = _shoots(target, vertices)
    organ, tiller = _layer(data, "organ_id", "FACE"), _layer(data, "tiller_id", "FACE")
    tiller = np.zeros(len(face), np.int32) if tiller is None else tiller[face]
    if organ is None:
        labels = mesh_components(vertices, triangles) + shoots.organ.max(initial=-1) + 1
    else:
        labels = organ[face]
    return MeshOrgans(vertices, triangles, face, labels, tiller, None, shoots, anchors)


def kinds(target: Any, own: MeshOrgans) -> Ints:
    """(triangles,) the `organ_kind` of each. A mesh that does not say is all leaves."""
    kind = _layer(target.data, "organ_kind", "FACE")
    return ints(np.full(len(own.face), OrganKind.LEAF) if kind is None else kind[own.face])


def _layer(data: Any, name: str, domain: str, kind: str = "INT") -> NDArray[Any] | None:
    layer = data.attributes.get(name)
    usable = layer and layer.domain == domain and layer.data_type == kind and len(layer.data)
    return meshes.read(data, name) if usable else None


def _shoots(target: Any, vertices: Floats) -> tuple[Copies, Ints]:
    """The instances that the foliage modifier makes."""
    data, library = target.data, foliage.shapes_of(target)
    role, organ = _layer(data, "anchor", "POINT"), _layer(data, "anchor_organ", "POINT")
    scale = _layer(data, "anchor_scale", "POINT", "FLOAT")
    if not library or not library.objects or role is None or organ is None or scale is None:
        return Copies.none(), np.zeros((0, 3), np.int32)

    sources = foliage.read_shapes(library)
    shapes = Shapes.joined([Shapes.none(), *(each for each in sources if each is not None)])
    # Sources that draw nothing are left out, so the others are numbered anew.
    is_drawn, source = np.array([each is not None for each in sources]), (role - 1) % len(sources)
    role = ints(np.where(role > 0, np.cumsum(is_drawn)[source].clip(1), role))
    scale = floats(scale) * is_drawn[source] * storage.shoot_size(target)
    return shoots_on(shapes, vertices, role, scale, organ)
