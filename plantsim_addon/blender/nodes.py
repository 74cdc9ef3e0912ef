"""Shader and geometry node trees, written as formulas.

Building a tree link by link buries a three-term formula in thirty lines. Here a `Value` stands for
an output socket, and arithmetic on it adds the nodes:

    graph = Graph(tree)
    grain = graph.node("ShaderNodeTexNoise", Vector=graph.uv() * (40, 4, 1), Scale=1.0)[0]
    colour = graph.mix(grain * 0.5 + 0.25, (0.1, 0.05, 0.02), (0.3, 0.2, 0.1))
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import bpy

GROUP_MARK = "plantsim_group"  # holds a shared group's first name, which the user may change
_THREE_WIDE = ("VECTOR", "RGBA")
_DATA_TYPES = {
    "VALUE": "FLOAT",
    "INT": "INT",
    "VECTOR": "FLOAT_VECTOR",
    "RGBA": "FLOAT_COLOR",
    "MATRIX": "FLOAT4X4",
}
_COLUMN_WIDTH, _ROW_HEIGHT = 220, 260


@dataclass(frozen=True)
class Value:
    """An output socket. Operands may be other values, numbers or tuples of three numbers."""

    graph: Graph
    socket: Any

    def _apply(self, operation: str, *operands: Any) -> Value:
        if any(_is_vector(operand) for operand in operands):
            return self.graph.vector_math(operation, *operands)
        return self.graph.math(operation, *operands)

    def __add__(self, other: Any) -> Value:
        return self._apply("ADD", self, other)

    def __sub__(self, other: Any) -> Value:
        return self._apply("SUBTRACT", self, other)

    def __rsub__(self, other: Any) -> Value:
        return self._apply("SUBTRACT", other, self)

    def __mul__(self, other: Any) -> Value:
        return self._apply("MULTIPLY", self, other)

    def __truediv__(self, other: Any) -> Value:
        return self._apply("DIVIDE", self, other)

    def __rtruediv__(self, other: Any) -> Value:
        return self._apply("DIVIDE", other, self)

    def __pow__(self, other: Any) -> Value:
        return self.graph.math("POWER", self, other)

    def __matmul__(self, other: Value) -> Value:
        return self.graph.node("FunctionNodeMatrixMultiply", self, other)[0]

    def __abs__(self) -> Value:
        return self._apply("ABSOLUTE", self)

    def __neg__(self) -> Value:
        return self * -1.0

    def __gt__(self, other: Any) -> Value:
        return self.graph.math("GREATER_THAN", self, other)

    def __lt__(self, other: Any) -> Value:
        return self.graph.math("LESS_THAN", self, other)

    __radd__ = __add__
    __rmul__ = __mul__


@dataclass(frozen=True)
class Node:
    """Index it by an output's name or position."""

    graph: Graph
    node: Any

    def __getitem__(self, key: int | str) -> Value:
        return Value(self.graph, _socket(self.node.outputs, key))


class Graph:
    """Replaces the contents of a node tree, or with `keep` adds to them."""

    def __init__(self, tree: Any, *, keep: bool = False) -> None:
        self.tree = tree
        if not keep:
            tree.nodes.clear()

    def node(self, kind: str, /, *ordered: Any, **named: Any) -> Node:
        """Add a node. Lower-case keywords set properties; capitalised ones feed the inputs.

        An underscore in an input's name stands for a space. Positional arguments feed the inputs
        in order, and None skips one. A list feeds a socket that takes many links.
        """
        node = self.tree.nodes.new(kind)
        inputs: dict[int | str, Any] = dict(enumerate(ordered))
        for name, value in named.items():
            if name[0].islower():
                _assign(node, name, value)
            else:
                inputs[name.replace("_", " ")] = value
        for key, value in inputs.items():
            if value is not None:
                self.feed(_socket(node.inputs, key), value)
        return Node(self, node)

    def feed(self, socket: Any, value: Any) -> None:
        if isinstance(value, list):
            for each in value:
                self.feed(socket, each)
        elif isinstance(value, Value):
            self.tree.links.new(value.socket, socket)
        elif socket.type in _THREE_WIDE:
            three = value if isinstance(value, tuple) else (value,) * 3
            _assign(socket, "default_value", (*three, 1.0) if socket.type == "RGBA" else three)
        else:
            _assign(socket, "default_value", value)

    def math(self, operation: str, *operands: Any) -> Value:
        return self.node("ShaderNodeMath", *operands, operation=operation)[0]

    def vector_math(self, operation: str, *operands: Any) -> Value:
        return self.node("ShaderNodeVectorMath", *operands, operation=operation)[0]

    def mix(self, factor: Any, low: Any, high: Any) -> Value:
        """`low` at factor 0 and `high` at 1: numbers, or colours and vectors."""
        kind = "RGBA" if _is_vector(low) or _is_vector(high) else "FLOAT"
        return self.node("ShaderNodeMix", factor, low, high, data_type=kind)[0]

    def smoothstep(self, value: Any, start: Any, end: Any, low: Any = 0, high: Any = 1) -> Value:
        """`low` up to `start`, easing to `high` at `end`. Needs start < end."""
        return self.node(
            "ShaderNodeMapRange", value, start, end, low, high, interpolation_type="SMOOTHSTEP"
        )[0]

    def separate(self, vector: Value) -> tuple[Value, Value, Value]:
        parts = self.node("ShaderNodeSeparateXYZ", vector)
        return parts[0], parts[1], parts[2]

    def combine(self, x: Any, y: Any, z: Any) -> Value:
        return self.node("ShaderNodeCombineXYZ", x, y, z)[0]

    def noise(self, vector: Value, scale: Any = 1.0, detail: float = 2.0, **more: Any) -> Value:
        """Fractal noise around 0.5."""
        return self.node("ShaderNodeTexNoise", Vector=vector, Scale=scale, Detail=detail, **more)[0]

    def named(self, name: str | Value, kind: str) -> Value:
        """In geometry nodes: the attribute of this name."""
        return self.node("GeometryNodeInputNamedAttribute", data_type=kind, Name=name)[0]

    def switch(self, condition: Any, off: Any, on: Value) -> Value:
        """In geometry nodes. Only the chosen side is computed, unless the condition is a field."""
        kind = "FLOAT" if on.socket.type == "VALUE" else on.socket.type
        return self.node("GeometryNodeSwitch", condition, off, on, input_type=kind)[0]

    def stored(
        self, geometry: Value, name: str, value: Value, domain: str = "POINT", **more: Any
    ) -> Value:
        """In geometry nodes: the geometry with an attribute."""
        kind = _DATA_TYPES[value.socket.type]
        return self.node(
            "GeometryNodeStoreNamedAttribute",
            geometry,
            data_type=kind,
            domain=domain,
            Name=name,
            Value=value,
            **more,
        )[0]

    def sampled(self, geometry: Value, value: Value, index: Any) -> Value:
        """In geometry nodes: a field at one of another geometry's points."""
        kind = _DATA_TYPES[value.socket.type]
        return self.node("GeometryNodeSampleIndex", geometry, value, index, data_type=kind)[0]

    def at(self, index: Value, value: Value) -> Value:
        """In geometry nodes: a field at another point of the same geometry."""
        kind = _DATA_TYPES[value.socket.type]
        return self.node("GeometryNodeFieldAtIndex", data_type=kind, Index=index, Value=value)[0]

    def position(self) -> Value:
        return self.node("GeometryNodeInputPosition")[0]

    def index(self) -> Value:
        return self.node("GeometryNodeInputIndex")[0]

    def count(self, mesh: Value) -> Value:
        """Of its vertices."""
        return self.node("GeometryNodeAttributeDomainSize", mesh)[0]

    def geometry_of(self, source: Any) -> Value:
        """An object's, in its own frame."""
        return self.node("GeometryNodeObjectInfo", source)["Geometry"]

    def joined(self, *parts: Value) -> Value:
        return self.node("GeometryNodeJoinGeometry", list(parts))[0]

    def random(self, seed: int, identity: Value | None = None) -> Value:
        """Three draws from 0 to 1 for each element."""
        return self.node(
            "FunctionNodeRandomValue", data_type="FLOAT_VECTOR", ID=identity, Seed=seed
        )[0]

    def dot(self, one: Any, other: Any) -> Value:
        return self.vector_math("DOT_PRODUCT", one, other)

    def cross(self, one: Any, other: Any) -> Value:
        return self.vector_math("CROSS_PRODUCT", one, other)

    def unit(self, vector: Value) -> Value:
        return self.vector_math("NORMALIZE", vector)

    def affine(self, x: Value, y: Value, z: Value, origin: Value) -> Value:
        """The matrix with these columns."""
        entries = [part for column in (x, y, z, origin) for part in (*self.separate(column), None)]
        return self.node("FunctionNodeCombineMatrix", *entries)[0]

    def transformed(self, point: Any, matrix: Value) -> Value:
        return self.node("FunctionNodeTransformPoint", point, matrix)[0]

    def inverse(self, matrix: Value) -> Value:
        return self.node("FunctionNodeInvertMatrix", matrix)[0]

    def call(self, group: Any, *ordered: Any, **named: Any) -> Value:
        """A node for a shared `Group`, or for a node tree. Its inputs are given as for `node`."""
        tree = group.tree() if isinstance(group, Group) else group
        return self.node("GeometryNodeGroup", *ordered, node_tree=tree, **named)[0]

    def uv(self) -> Value:
        return self.node("ShaderNodeTexCoord")["UV"]

    def vertex_colour(self) -> Value:
        """In a shader: the `colour` attribute, times the instance's `tint` where there is one."""
        own = self.node("ShaderNodeAttribute", attribute_name="colour")["Color"]
        tint = self.node("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name="tint")
        return own * self.mix(tint["Alpha"], (1.0, 1.0, 1.0), tint["Color"])

    def arrange(self) -> None:
        """Lay the nodes out in columns that flow to the output, for whoever opens the tree."""
        feeds: dict[Any, list[Any]] = {}
        for link in self.tree.links:
            feeds.setdefault(link.from_node, []).append(link.to_node)
        depth: dict[Any, int] = {}
        filled: Counter[int] = Counter()
        places = []
        for node in reversed(self.tree.nodes[:]):  # a node is made after those that feed it
            column = 1 + max((depth.get(user, 0) for user in feeds.get(node, [])), default=0)
            depth[node] = column
            places.append((-_COLUMN_WIDTH * column, -_ROW_HEIGHT * filled[column]))
            filled[column] += 1
        # Moving nodes one by one would update the whole tree each time.
        self.tree.nodes.foreach_set("location", [part for place in places[::-1] for part in place])


def geometry_group(
    name: str,
    inputs: dict[str, str],
    build: Callable[[Graph, Node], Value],
    output: str = "Geometry",
) -> Any:
    """A node group, by default for a modifier. `inputs` gives each socket's type, by name."""
    groups: Any = bpy.data.node_groups
    tree = groups.new(name, "GeometryNodeTree")
    tree.is_modifier = output == "Geometry"
    for label, kind in inputs.items():
        tree.interface.new_socket(label, in_out="INPUT", socket_type=f"NodeSocket{kind}")
    tree.interface.new_socket(output, in_out="OUTPUT", socket_type=f"NodeSocket{output}")
    graph = Graph(tree)
    graph.node("NodeGroupOutput", build(graph, graph.node("NodeGroupInput")))
    graph.arrange()
    return tree


class Group(NamedTuple):
    """A node group of which a file holds one. Files keep theirs, so a changed one needs a new name.

    Blender updates a whole tree after each edit, so small groups are also far quicker to build.
    """

    name: str
    inputs: dict[str, str]
    build: Callable[[Graph, Node], Value]
    output: str = "Geometry"
    in_modifier: tuple[str, ...] = ()  # the inputs that users see, if it is for a modifier

    def tree(self) -> Any:
        if tree := shared_group(self.name):
            return tree
        tree = geometry_group(self.name, self.inputs, self.build, self.output)
        tree[GROUP_MARK], tree.is_modifier = self.name, bool(self.in_modifier)
        for label in list(self.inputs)[1:] if self.in_modifier else ():
            tree.interface.items_tree[label].hide_in_modifier = label not in self.in_modifier
        return tree


def shared_group(name: str) -> Any:
    """The file's own node group that was made under this name, or None."""
    groups: Any = bpy.data.node_groups
    return next((g for g in groups if g.get(GROUP_MARK) == name and g.library is None), None)


def group(
    name: str, output: str = "Geometry", *, in_modifier: tuple[str, ...] = (), **inputs: str
) -> Callable[[Callable[[Graph, Node], Value]], Group]:
    """Declares a `Group`. An underscore in an input's name stands for a space."""
    spaced = {label.replace("_", " "): kind for label, kind in inputs.items()}
    return lambda build: Group(f"PlantSim {name}", spaced, build, output, in_modifier)


def groups_of(module: ModuleType) -> list[Group]:
    return [each for each in vars(module).values() if isinstance(each, Group)]


def modifier_with(target: Any, *names: str) -> Any:
    """The object's modifier that uses one of these shared groups, or None."""
    trees = ((each, getattr(each, "node_group", None)) for each in target.modifiers)
    return next((each for each, tree in trees if tree and tree.get(GROUP_MARK) in names), None)


def _assign(owner: Any, name: str, value: Any) -> None:
    """Blender updates the whole tree even if the value stays the same."""
    present = getattr(owner, name)
    if (tuple(present) if isinstance(value, tuple) else present) != value:
        setattr(owner, name, value)


def _is_vector(operand: Any) -> bool:
    if isinstance(operand, Value):
        return operand.socket.type in _THREE_WIDE
    return isinstance(operand, tuple)


def _socket(sockets: Any, key: int | str) -> Any:
    """Nodes keep hidden namesakes for their other data types; only those in use count."""
    usable = [socket for socket in sockets if socket.enabled]
    if isinstance(key, int):
        return usable[key]
    # Identifiers outlast names: Blender 5 shows "Fac" as "Factor".
    return ({s.identifier: s for s in usable} | {s.name: s for s in reversed(usable)})[key]
