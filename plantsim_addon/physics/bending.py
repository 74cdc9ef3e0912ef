"""A body's bending: keyframed shape keys on its skeleton, and the modifier that skins it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.base.arrays import ints, singles
from ...core.base.progress import Progress, Steps
from ...core.base.randomness import uniform
from ...core.encode.takes.bodies import Body
from ..blender import meshes
from ..blender.curves import keyframe
from ..blender.nodes import Graph, Node, Value, group, modifier_with
from ..plant import skeletons
from ..plant.frames import frame_of

_LIFT = "plantsim_lift"  # on each vertex, out of the ground
# The skeleton ends with two points that only carry a key's weight: for settling, and for lifting.
_SETTLED, _LIFTED = -2, -1


def adding(piece: Any, body: Body, first_frame: int) -> Steps[None]:
    points, (_, below, above, share), weights = body.points, body.binding, body.weights
    nodes, (bends, count, _) = ints(np.arange(len(points.turn))), points.keys.shape
    node_below, check = nodes.copy(), 1 + np.floor(uniform(0, "check", nodes) * 2**20)
    node_below[above] = below
    meshes.write(
        piece.data, skeletons.PLACE, "FLOAT_VECTOR", "POINT", np.c_[above, share, check[above]]
    )
    rest = np.pad(
        points.position - body.origin * points.scale, ((0, count + 2 - len(nodes)), (0, 0))
    )
    columns = skeletons.node_table(nodes, node_below, check, np.ones(len(nodes)))
    columns |= {"joint": rest, "turn": points.turn, "settling": points.settling}
    skeleton = skeletons.new_table(f"{piece.name} Skeleton", columns, rest)
    skeletons.attach(
        piece,
        "Bending",
        _bending,
        {
            "Skeleton": skeleton,
            "Store": skeletons.new_store(skeleton),
            "Scale": points.scale.tolist(),
        },
    )
    keys = singles(np.pad(points.keys, ((0, weights.shape[1] - bends), (0, 2), (0, 0))))
    keys[bends - 1, _SETTLED] = 1 if bends else 0
    if body.bedding:
        meshes.write(piece.data, _LIFT, "FLOAT", "POINT", body.bedding.lift)
        keys[-1, _LIFTED] = body.bedding.up
    for index, offsets in enumerate(keys):
        yield Progress("Writing", index / len(keys))
        key = skeletons.add_key(skeleton, f"Bend {index + 1}", offsets)
        key.value = weights[0, index]
        keyframe(key.id_data, key.path_from_id("value"), 0, first_frame, weights[:, index])


def of(target: Any) -> Any:
    return modifier_with(target, _bending.name)


@group(
    "Bending",
    in_modifier=("Skeleton",),
    Body="Geometry",
    Skeleton="Object",
    Store="Collection",
    Scale="Vector",
    Vertices="Int",
)
def _bending(graph: Graph, given: Node) -> Value:
    frame, skeleton = frame_of(graph, given["Body"]), graph.geometry_of(given["Skeleton"])
    vector = graph.at(graph.named("turn", "INT"), graph.position())
    settled = graph.sampled(skeleton, graph.position(), graph.count(skeleton) + _SETTLED)
    vector += graph.named("settling", "FLOAT_VECTOR") * settled
    turn = graph.node(
        "FunctionNodeAxisAngleToRotation", vector, graph.vector_math("LENGTH", vector)
    )[0]
    pose = skeletons.hinged(graph, graph.named("joint", "FLOAT_VECTOR"), turn, graph.position())
    # Turns are rigid only in the world's proportions.
    scaling = graph.node("FunctionNodeCombineTransform", Scale=given["Scale"])[0]
    posed = graph.stored(skeleton, skeletons.POSE, graph.inverse(scaling) @ pose @ scaling)
    mesh = graph.call(
        skeletons.skin, frame.entered(given["Body"]), posed, skeleton, given["Vertices"]
    )
    up = graph.sampled(skeleton, graph.position(), graph.count(skeleton) + _LIFTED)
    mesh = graph.node("GeometryNodeSetPosition", mesh, Offset=up * graph.named(_LIFT, "FLOAT"))[0]
    return graph.switch(graph.count(skeleton), given["Body"], frame.left(mesh))
