"""Skinning across cuts.

A vertex follows the nodes on either side of it, which would stretch a cut segment between its two
bodies. So each cut adds two poses after those of the nodes, for its lower and its upper rim. They
are equal while the wood is whole, and go with their own bodies once it is not.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, singles
from ...mesh.skin import Binding, bind
from ...mesh.splitting import Severing, Split
from ...motion.physics.world import World
from ...plant.skeleton import Skeleton
from .points import turn_groups


@dataclass(frozen=True, eq=False)
class Rims:
    """One plant's cuts, in the order of their nodes."""

    skeleton: Skeleton
    cuts: list[Severing]
    last_whole: Ints  # (cuts,) frame

    @classmethod
    def of(cls, world: World, plant: int) -> Rims:
        nodes = world.wood.nodes(plant)
        own = [cut for cut in world.cuts if nodes.start <= cut.node < nodes.stop]
        own.sort(key=lambda cut: cut.node)
        return cls(
            world.wood.specimens[plant].plant.skeleton,
            [Severing(cut.node - nodes.start, cut.fraction, cut.snapped) for cut in own],
            ints([cut.frame for cut in own]),
        )

    @cached_property
    def positions(self) -> Floats:
        """(nodes + 2 · cuts, 3) m at rest."""
        places = np.repeat(floats([cut.place for cut in self.cuts]), 2)
        return floats(
            np.r_[self.skeleton.position, self.skeleton.at(places, self.skeleton.position)]
        )

    @cached_property
    def leaders(self) -> Ints:
        """For each pose, that whose turn it is keyed with. A rim has its own."""
        return ints(
            np.r_[turn_groups(self.skeleton), np.arange(self.lower(0), self.lower(len(self.cuts)))]
        )

    def lower(self, cut: int) -> int:
        """The pose of a cut's lower rim. That of the upper one is the next."""
        return len(self.skeleton) + 2 * cut

    def poses(self, of_nodes: Singles, frame: int) -> Singles:
        """(nodes + 2 · cuts, 3, 4)"""
        below, above, share = self.skeleton.blend(floats([cut.place for cut in self.cuts]))
        share = np.where((frame > self.last_whole)[:, None], (0, 1), share[:, None])
        low, high = of_nodes[below, None], of_nodes[above, None]
        rims = singles(low + share[..., None, None] * (high - low))
        return np.concatenate([of_nodes, rims.reshape(-1, 3, 4)])

    def bind(self, mesh: Split) -> Binding:
        vertices, place, _, _ = mesh.polygons
        binding = bind(self.skeleton, singles(vertices), place)
        _, below, above, weight = binding
        index = np.full(len(self.skeleton), -1)
        index[[cut.node for cut in self.cuts]] = np.arange(len(self.cuts))
        on_cut = np.flatnonzero(index[above] >= 0)
        cut = index[above[on_cut]]
        at = floats([each.place - each.node + 1 for each in self.cuts])[cut]
        upper, rim = mesh.part[on_cut] == cut + 1, self.lower(0) + 2 * cut
        below[on_cut[upper]], above[on_cut[~upper]] = rim[upper] + 1, rim[~upper]
        weight[on_cut] = np.where(upper, (weight[on_cut] - at) / (1 - at), weight[on_cut] / at)
        return binding
