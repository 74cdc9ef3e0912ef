"""Parts of a shader as node groups, which all materials of a file share.

Blender updates a whole tree after each edit, so building one takes the square of its size.
As with any shared group, one whose nodes change needs a new name.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import bpy

from ..blender.nodes import GROUP_MARK, Graph, Node, Value, shared_group

_SOCKETS = {"VALUE": "NodeSocketFloat", "VECTOR": "NodeSocketVector", "RGBA": "NodeSocketColor"}


def grouped(
    graph: Graph, name: str, build: Callable[..., Mapping[str, Value]], **given: Any
) -> Node:
    """`build(graph, **given)` as one node, with its results by name. A tuple is a colour."""
    tree = shared_group(f"PlantSim {name}") or _new(f"PlantSim {name}", build, given)
    return graph.node("ShaderNodeGroup", *given.values(), node_tree=tree)


def _new(name: str, build: Callable[..., Mapping[str, Value]], given: dict[str, Any]) -> Any:
    groups: Any = bpy.data.node_groups
    tree = groups.new(name, "ShaderNodeTree")
    for label, value in given.items():
        kind = "RGBA" if isinstance(value, tuple) else "VALUE"
        kind = value.socket.type if isinstance(value, Value) else kind
        tree.interface.new_socket(label, in_out="INPUT", socket_type=_SOCKETS[kind])
    graph = Graph(tree)
    inputs = graph.node("NodeGroupInput")
    results = build(graph, **{label: inputs[label] for label in given})
    for label, value in results.items():
        tree.interface.new_socket(label, in_out="OUTPUT", socket_type=_SOCKETS[value.socket.type])
    graph.node("NodeGroupOutput", *results.values())
    graph.arrange()
    tree[GROUP_MARK] = name
    return tree
