"""A growing tree's wood and buds: all that the next year depends on."""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import numpy as np

from ...base.arrays import Flags, Floats, Ints, flags, ints
from ...base.indices import renumbering

NEVER = 1e9  # years


class Nodes(NamedTuple):
    """In order of birth, so parents come first. Each is the end of a piece of one year's shoot."""

    position: Floats  # (nodes, 3) m
    aim: Floats  # (nodes, 3) unit: where its axis is heading, kinks apart
    parent: Ints  # -1 for the root
    node_id: Ints
    order: Ints  # 0 on the leader, 1 on its side shoots, and so on
    rank: Ints  # nodes before it on its axis
    born: Floats  # the tree's age when its shoot had grown this far
    died: Floats  # the same when it died; NEVER while it lives
    radius: Floats  # m
    ring: Floats  # m of that, which the last year added
    moment: Floats  # N·m, the greatest that its segment has bent under
    vigour: Floats  # of the shoot that it is on, from 0 to 1
    reserve: Floats  # m of growth that its apex has not yet put into a node
    has_apex: Flags
    has_bud: Flags
    scar: Floats  # (nodes, 3) the way that the thickest limb which it lost grew, times its radius
    scarred_at: Floats  # m, its own radius when that limb fell

    @classmethod
    def seed(cls, radius: float) -> Nodes:
        rows: list[Any] = [(0.0, 0.0, 0.0), (0.0, 0.0, 1.0), *map(np.int32, (-1, 0, 0, 0))]
        rows += [0.0, NEVER, float(radius), 0.0, 0.0, 1.0, 0.0, True, False, (0.0, 0.0, 0.0), 0.0]
        return cls._make(np.array([row]) for row in rows)

    def with_shoots(self, first_id: int, parent: Ints, position: Floats, **given: Any) -> Nodes:
        """New nodes, which are like the seed's but for what is `given`."""
        count, model = len(parent), Nodes.seed(self.radius.min())._asdict()
        given |= {"parent": parent, "position": position, "node_id": first_id + np.arange(count)}
        shapes = {name: (count, *each.shape[1:]) for name, each in model.items()}
        added = (np.full(shapes[n], given.get(n, each), each.dtype) for n, each in model.items())
        return Nodes._make(np.concatenate([old, next(added)]) for old in cast(Any, self))

    @property
    def is_stool(self) -> bool:
        """Whether the root only joins the feet of several stems, and is no wood itself."""
        return len(self.parent) > 1 and bool(self.position[1, 2] == 0)

    @property
    def alive(self) -> Flags:
        return flags(self.died == NEVER)

    @property
    def below(self) -> Ints:
        return ints(np.maximum(self.parent, 0))

    def chosen(self, kept: Flags) -> Nodes:
        """They must include their parents."""
        rows = np.flatnonzero(kept)
        nodes = Nodes._make(column.take(rows, axis=0) for column in self)
        return nodes._replace(parent=ints(renumbering(kept)[nodes.parent]))

    def with_room(self, more: int) -> Nodes:
        return Nodes._make(
            np.concatenate([each, np.zeros((more, *each.shape[1:]), each.dtype)]) for each in self
        )

    def first(self, count: int) -> Nodes:
        return Nodes._make(column[:count] for column in self)
