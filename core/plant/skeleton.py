"""The skeleton: a forest of nodes in flat arrays.

A branch is a run of consecutive nodes, each the parent of the next. Its first node hangs from a
node of an earlier branch, or is a root, fixed in the ground. So parents always come first, and one
forward pass visits a whole forest from the roots up.

A *place* is a point on the skeleton as one number. Place n is node n, and places in (n - 1, n)
lie on the segment that leads to node n from its parent.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Flags, Floats, Ints, flags, floats, ints, owners, starts, unit
from ..base.errors import PlantSimError
from ..base.indices import renumbering
from ..base.kernels import kernel
from ..base.vectors import (
    add_scaled,
    column,
    cross,
    dot,
    length,
    load,
    normalized,
    perpendicular,
    store_column,
)

SHORTEST_SEGMENT = 1e-6  # m. Below this a segment has no usable direction.
MOST_IDS = 2**24  # Blender stores them as float32.


@dataclass(frozen=True, eq=False)
class Skeleton:
    position: Floats  # (nodes, 3) m
    parent: Ints  # (nodes,) -1 for a root
    radius: Floats  # (nodes,) m; for a blade, that of a round beam that bends like it
    branch_start: Ints  # (branches + 1,)
    is_wood: Flags  # (branches,) an organ in itself; any other branch is only the axis of organs
    has_bark: Flags  # (branches,) wood that is meshed; a leafy shoot may stand in for the rest
    # Ids last for life, while indices shift when wood is removed or added.
    node_id: Ints  # (nodes,)
    branch_id: Ints  # (branches,) for wood, also its `organ_id`
    node_ids_used: int  # Ids of removed wood are never given out again.
    branch_ids_used: int

    @classmethod
    def of(
        cls,
        position: ArrayLike,
        parent: ArrayLike,
        radius: ArrayLike,
        branch_start: ArrayLike,
        is_wood: ArrayLike = True,
    ) -> Skeleton:
        """A validated skeleton. Kernels check no bounds, so growers build theirs through here."""
        start = ints(branch_start)
        wood = flags(np.full(len(start) - 1, is_wood))
        used = int(np.size(parent)), len(wood)
        ids = ints(np.arange(used[0])), ints(np.arange(used[1]))
        skeleton = cls(
            floats(position), ints(parent), floats(radius), start, wood, wood, *ids, *used
        )
        skeleton.validate()
        return skeleton

    def __len__(self) -> int:
        return len(self.parent)

    @property
    def branches(self) -> int:
        return len(self.branch_start) - 1

    def part(self, kept: Flags) -> Skeleton:
        """The `kept` nodes, with their ids. They must include their parents."""
        sizes = np.bincount(self.branch[kept], minlength=self.branches)
        left = sizes > 0
        part = Skeleton(
            self.position[kept],
            renumbering(kept)[self.parent[kept]],
            self.radius[kept],
            starts(sizes[left]),
            self.is_wood[left],
            self.has_bark[left],
            self.node_id[kept],
            self.branch_id[left],
            self.node_ids_used,
            self.branch_ids_used,
        )
        part.validate()
        return part

    @cached_property
    def branch(self) -> Ints:
        """(nodes,) the branch of each node."""
        return owners(self.branch_start)

    @cached_property
    def below(self) -> Ints:
        """(nodes,) the parent, with each root standing for itself."""
        return ints(np.where(self.parent < 0, np.arange(len(self)), self.parent))

    @cached_property
    def segment_length(self) -> Floats:
        """(nodes,) m from the parent; 0 at a root."""
        x, y, z = (self.position - self.position.take(self.below, axis=0)).T
        return floats(np.sqrt(x * x + y * y + z * z))

    @property
    def base_radius(self) -> Floats:
        """(nodes,) m where each node's segment starts. A branch is not as thick as its parent."""
        radius = self.radius[self.below]
        first = self.branch_start[:-1]
        radius[first] = self.radius[first]
        return radius

    @property
    def is_stem(self) -> Flags:
        """(branches,) which stand in the ground."""
        return self.parent[self.branch_start[:-1]] < 0

    @cached_property
    def frame(self) -> Floats:
        """(nodes, 3, 3) rotations with columns normal, binormal, tangent, carried without twist."""
        ahead = self.position - self.position[self.below]
        behind = unit(ahead)
        onward = np.zeros_like(behind)
        onward[:-1] = behind[1:]
        onward[self.branch_start[1:] - 1] = 0
        tangent = unit(behind + onward)
        reversed_on_itself = ~tangent.any(axis=1)
        tangent[reversed_on_itself] = behind[reversed_on_itself]
        frame = np.empty((len(self), 3, 3))
        _transport(tangent, self.parent, frame)
        return frame

    def blend(self, place: Floats) -> tuple[Ints, Ints, Floats]:
        """For each place: the nodes below and above it, and the weight of the one above."""
        above = ints(np.ceil(place))
        return self.below[above], above, floats(1 - (above - place))

    def at(self, place: Floats, values: Floats) -> Floats:
        """Per-node `values` (nodes, ...) interpolated to places."""
        below, above, weight = self.blend(place)
        weight = weight.reshape(weight.shape + (1,) * (values.ndim - 1))
        low = values.take(below, axis=0)  # several times faster than indexing, for short rows
        return floats(low + weight * (values.take(above, axis=0) - low))

    def validate(self) -> None:
        count, start = len(self), self.branch_start
        index = np.arange(count)
        require(count >= 2, "it has no segment")
        require(self.position.shape == (count, 3), "positions do not match its nodes")
        require(self.radius.shape == (count,), "radii do not match its nodes")
        require(self.parent.shape == self.node_id.shape == (count,), "ids do not match its nodes")
        for values in (self.is_wood, self.has_bark, self.branch_id):
            require(values.shape == (self.branches,), "ids or flags do not match its branches")
        for ids, used in (
            (self.node_id, self.node_ids_used),
            (self.branch_id, self.branch_ids_used),
        ):
            require(((ids >= 0) & (ids < used)).all() and used <= MOST_IDS, "an id is out of range")
        require(start[0] == 0 and start[-1] == count, "branches do not cover its nodes")
        require((np.diff(start) > 0).all(), "a branch has no node")
        require(np.isfinite(self.position).all(), "a position is not finite")
        require((np.isfinite(self.radius) & (self.radius > 0)).all(), "a radius is not positive")
        require(((self.parent >= -1) & (self.parent < index)).all(), "a node precedes its parent")
        first = np.zeros(count, dtype=bool)
        first[start[:-1]] = True
        require((first | (self.parent == index - 1)).all(), "a branch is not a chain")
        root = self.parent < 0
        require((np.diff(start)[root[start[:-1]]] >= 2).all(), "a root carries no segment")
        require((root | (self.segment_length >= SHORTEST_SEGMENT)).all(), "a segment has no length")


def require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise PlantSimError(f"invalid plant: {fault}")


@kernel
def _transport(tangent: Floats, parent: Ints, frame: Floats) -> None:
    for node in range(len(parent)):
        ahead = load(tangent, node)
        normal = (0.0, 0.0, 0.0)
        if parent[node] >= 0:
            inherited = column(frame, parent[node], 0)
            normal = add_scaled(inherited, ahead, -dot(inherited, ahead))
        normal = normalized(normal) if length(normal) > 1e-6 else perpendicular(ahead)
        store_column(frame, node, 0, normal)
        store_column(frame, node, 1, cross(ahead, normal))
        store_column(frame, node, 2, ahead)
