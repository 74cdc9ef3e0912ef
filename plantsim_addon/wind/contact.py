"""Tables and nodes that hold a crop's shoots to their common sway (core/encode/wind/contact.py)."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.base.arrays import Ints, ints
from ...core.encode.wind.contact import PROFILE, SLIDING, Contacts
from ...core.plant.skeleton import Skeleton
from ..blender.nodes import Graph, Node, Value, group
from ..plant import skeletons


def new_lattice(contacts: Contacts, skeleton: Skeleton, link_of_node: Ints) -> Any:
    """An object with a vertex for each stem's top that each point of the lattice averages."""
    top, point = contacts.top.ravel(), np.indices(contacts.top.shape)[0].ravel()
    columns: dict[str, NDArray[Any]]
    columns = {"link": link_of_node[top], "weight": contacts.weight.ravel(), "point": ints(point)}
    return skeletons.new_table("Wind Lattice", columns, skeleton.position[top])


def node_columns(
    contacts: Contacts, skeleton: Skeleton, link_of_node: Ints
) -> dict[str, NDArray[Any]]:
    """A row for each node."""
    return {
        "link": link_of_node,
        "leading_link": link_of_node[contacts.leader],
        "leader": skeleton.position[contacts.leader],
        "room": contacts.room,
        "corners": contacts.corners.astype(float),
        "within": contacts.within,
    }


@group(
    "Contact", Links="Geometry", Nodes="Geometry", Lattice="Geometry", Stems="Int", Height="Float"
)
def held(graph: Graph, given: Node) -> Value:
    """The nodes, each with the pose of its link and a shift. `Stems` is the lattice's row."""
    links, height, link = given["Links"], given["Height"], graph.named("link", "INT")
    pose = graph.named(skeletons.POSE, "FLOAT4X4")
    travel = skeletons.carried(graph, links, link) - graph.position()
    mean = graph.node(
        "GeometryNodeAccumulateField",
        travel * (1, 1, 0) * graph.named("weight", "FLOAT"),
        graph.named("point", "INT"),
        data_type="FLOAT_VECTOR",
    )["Total"]
    lattice = graph.stored(given["Lattice"], "sway", mean)
    east, north, up = graph.separate(graph.named("within", "FLOAT_VECTOR"))

    def between(share: Value, low: Value, high: Value) -> Value:
        return graph.node("ShaderNodeMix", share, low, high, data_type="VECTOR")[0]

    def along_edge(corner: Value) -> Value:
        at = graph.named("sway", "FLOAT_VECTOR")
        ends = (graph.sampled(lattice, at, (corner + k) * given["Stems"]) for k in (0, 1))
        return between(north, *ends)

    sway = between(
        east, *map(along_edge, graph.separate(graph.named("corners", "FLOAT_VECTOR"))[:2])
    )
    squared = graph.dot(sway, sway)
    # A stem that leans keeps its length, and so comes down.
    sinking = squared * up ** (2 * PROFILE - 1) * (PROFILE**2 / (4 * PROFILE - 2) / height)
    common = sway * up**PROFILE - graph.combine(0, 0, sinking)

    leader = graph.named("leader", "FLOAT_VECTOR")
    own = graph.transformed(leader, graph.sampled(links, pose, graph.named("leading_link", "INT")))
    back, room = leader + common - own, graph.named("room", "FLOAT")
    kept = room * graph.math("INVERSE_SQRT", room * room + graph.dot(back, back))
    hold = graph.smoothstep(graph.math("SQRT", squared) / height, *SLIDING, 1, 0)
    shift = graph.node("FunctionNodeCombineTransform", back * ((1 - kept) * hold))[0]
    return graph.stored(given["Nodes"], skeletons.POSE, shift @ graph.sampled(links, pose, link))
