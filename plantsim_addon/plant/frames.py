"""Nodes that find the transform which the user has applied to a plant's mesh.

Applying a transform moves vertices and leaves their attributes, so comparing the two reveals it.
Modifiers undo it, work in the frame in which the plant grew, and do it again. `rest_position` is
compared, which is Blender's copy of the vertices from before any shape key or modifier.
"""

from __future__ import annotations

from typing import NamedTuple

from ..blender import versions
from ..blender.nodes import Graph, Node, Value, group

REST = "plantsim_rest"  # where each vertex grew
_TRIALS = 128
_MOVED = 0.9  # of the vertices. An edit moves fewer.
_MISS = 0.1  # that a fit may have, as a share of the height of the tetrahedron that gave it
_FLATTEST = 30.0  # A fit that stretches one axis more than this against another is an edit.


class Frame(NamedTuple):
    graph: Graph
    applied: Value  # the matrix from the plant's own frame to the object's
    is_applied: Value

    def entered(self, geometry: Value) -> Value:
        return self._through(geometry, self.graph.inverse(self.applied))

    def left(self, geometry: Value) -> Value:
        return self._through(geometry, self.applied)

    def of_object(self) -> Value:
        """The matrix from the object to the world."""
        itself = self.graph.node("GeometryNodeSelfObject")[0]
        return self.graph.node("GeometryNodeObjectInfo", itself)["Transform"]

    def from_world(self) -> Value:
        return self.graph.inverse(self.of_object() @ self.applied)

    def _through(self, geometry: Value, matrix: Value) -> Value:
        moved = versions.transform_geometry(self.graph, geometry, matrix)
        return self.graph.switch(self.is_applied, geometry, moved)


def frame_of(graph: Graph, mesh: Value, corner: Value | None = None) -> Frame:
    """`corner` is the top of the untransformed mesh's bounds. While it still is, time is saved."""
    drawn, identity = graph.call(_drawn, mesh), graph.node("FunctionNodeCombineMatrix")[0]
    grew, now = _pair(graph)
    # A missing attribute reads as zeros.
    moved = (
        graph.vector_math("DISTANCE", grew, now) * graph.dot(now, now) * graph.dot(grew, grew) > 0
    )
    is_moved = graph.node("GeometryNodeAttributeStatistic", drawn, None, moved)["Mean"] > _MOVED
    if corner:
        bounds = graph.node("GeometryNodeBoundBox", mesh)
        is_moved = graph.switch(graph.vector_math("DISTANCE", bounds["Max"], corner), 0.0, is_moved)
    return Frame(graph, graph.switch(is_moved, identity, graph.call(_fitted, drawn)), is_moved)


def _pair(graph: Graph) -> tuple[Value, Value]:
    """Where a vertex grew, and where it is."""
    return graph.named(REST, "FLOAT_VECTOR"), graph.named("rest_position", "FLOAT_VECTOR")


@group("Some Vertices", Mesh="Geometry")
def _drawn(graph: Graph, given: Node) -> Value:
    index = graph.separate(graph.random(0))[0] * graph.count(given["Mesh"])
    points = graph.node("GeometryNodePoints", _TRIALS)[0]
    for name, value in zip((REST, "rest_position"), _pair(graph), strict=True):
        points = graph.stored(points, name, graph.sampled(given["Mesh"], value, index))
    return points


@group("Applied Transform", "Matrix", Points="Geometry")
def _fitted(graph: Graph, given: Node) -> Value:
    """Each trial fits four points in a row and is tested on the next three."""
    following = [graph.math("MODULO", graph.index() + step, _TRIALS) for step in range(7)]
    grew, now = ([graph.at(index, value) for index in following] for value in _pair(graph))
    edges = [each - grew[0] for each in grew[1:4]]
    before = graph.affine(edges[0], edges[1], edges[2], grew[0])
    after = graph.affine(now[1] - now[0], now[2] - now[0], now[3] - now[0], now[0])
    back = before @ graph.inverse(after)
    misses = [
        graph.vector_math("DISTANCE", graph.transformed(point, back), wanted)
        for point, wanted in zip(now[4:], grew[4:], strict=True)
    ]
    height = abs(graph.dot(graph.unit(graph.cross(edges[0], edges[1])), edges[2]))
    score = (misses[0] + misses[1] + misses[2] + 1e-9) / (height + 1e-12)
    trials = graph.stored(given["Points"], "score", score)
    trials = graph.stored(trials, "fit", after @ graph.inverse(before))
    trials = graph.node(
        "GeometryNodeSortElements", trials, Sort_Weight=graph.named("score", "FLOAT")
    )[0]
    fit = graph.sampled(trials, graph.named("fit", "FLOAT4X4"), 0)
    scale = abs(graph.node("FunctionNodeSeparateTransform", fit)["Scale"])
    uneven = graph.dot(scale, (1, 1, 1)) * graph.dot(1 / (scale + 1e-20), (1, 1, 1))
    holds = (graph.sampled(trials, graph.named("score", "FLOAT"), 0) < _MISS) * (
        uneven < 3 * _FLATTEST
    )
    return graph.switch(holds, graph.node("FunctionNodeCombineMatrix")[0], fit)
