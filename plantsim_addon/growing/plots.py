"""Adding a scanned plot: its terrain, and an ordinary plant for each of its trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.base.arrays import Floats, starts
from ...core.base.progress import Progress, Steps, within
from ...core.grow.plot.inventory import totals
from ...core.grow.plot.plots import Plot
from ...core.pipeline.plants import SIGNATURE, Built
from ...core.pipeline.plots import build_plot
from ...core.pipeline.recipe import Recipe
from ...core.spatial.terrain import Terrain
from ..blender import current, meshes
from ..blender.nodes import Graph, Value
from ..blender.provisional import provisionally
from ..materials.library import shaded
from ..plant import plant_object, plots, records
from . import winds

_TREES_AT_ONCE = 8


def adding(plot: Plot, recipe: Recipe, name: str, location: Sequence[float]) -> Steps[Any]:
    """Returns the terrain."""
    trees = yield from within(build_plot(plot, recipe, name, current.fps()), 0, 0.9)
    plant_object.prepare()
    return (yield from within(provisionally(_writing(plot, trees, name, location)), 0.9, 1))


def _writing(
    plot: Plot, trees: Sequence[tuple[Built, Floats]], name: str, location: Sequence[float]
) -> Steps[Any]:
    assert plot.terrain is not None
    ground: Any = bpy.data.objects.new(name, _terrain_mesh(name, plot.terrain))
    current.collection().objects.link(ground)
    ground.location, ground.scale = location, [1 / current.metres()] * 3
    ground[plots.ORIGIN] = plot.origin.tolist()
    for done, (found, (built, shelter)) in enumerate(zip(plot.trees, trees, strict=True)):
        if done % _TREES_AT_ONCE == 1:  # The first one builds the materials.
            yield Progress("Writing", done / len(trees))
        title = found.name or f"Tree {found.number}"
        tree = plant_object.create(title, built.plant, built.mesh)
        tree.parent, tree.location, tree[plots.SHELTER] = ground, found.place, shelter.tolist()
        winds.write(tree, built)
    return ground


def report_of(plot: Any) -> dict[str, Any]:
    """Its totals, and each tree's own report."""
    trees = [records.report_of(tree) for tree in plots.trees_of(plot)]
    for tree in trees:
        tree.pop(SIGNATURE, None)
    return {"kind": "plot", "origin": list(plot[plots.ORIGIN]), **totals(trees), "inventory": trees}


def _terrain_mesh(name: str, terrain: Terrain) -> Any:
    """With sides down to height 0, so that it stands on a stage like a block."""
    vertices, faces = terrain.mesh()
    node = np.arange(terrain.height.size).reshape(terrain.height.shape)
    sides = node[:, 0], node[-1], node[::-1, -1], node[0, ::-1]
    rim = vertices[np.concatenate(sides)]
    top = len(vertices) + np.delete(np.arange(len(rim)), np.cumsum(list(map(len, sides))) - 1)
    walls = np.stack([top, top + len(rim), top + len(rim) + 1, top + 1], axis=1)
    vertices, corners = np.concatenate([vertices, rim, rim * [1, 1, 0]]), np.r_[faces, walls]
    data = meshes.new_mesh(
        name, vertices, starts(np.full(len(corners), 4)), corners.astype(np.int32)
    )
    material = shaded("Forest Floor", _litter)
    material.diffuse_color = (0.11, 0.09, 0.045, 1)
    data.materials.append(material)
    return data


def _litter(graph: Graph) -> Value:
    where = graph.node("ShaderNodeTexCoord")["Object"]
    moss = graph.smoothstep(graph.noise(where, 0.4, 4.0, Roughness=0.7), 0.45, 0.62)
    leaves = graph.mix(graph.noise(where, 14.0, 3.0), (0.04, 0.025, 0.012), (0.2, 0.13, 0.06))
    return graph.node("ShaderNodeBsdfDiffuse", Color=graph.mix(moss, leaves, (0.06, 0.09, 0.025)))[
        0
    ]
