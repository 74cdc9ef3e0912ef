"""How far the mean wind bends each segment, and how far each mode's gusts add to that."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...air.field import exposure, heading, profile
from ...air.parameters import WindParameters
from ...base.arrays import Floats, floats, unit
from ...mechanics import beams
from ...mechanics.loads import Loads, drag
from ...mechanics.modes import MODES, Modes
from ...plant.plant import Plant
from ...plant.skeleton import Skeleton
from ...plant.sums import SubtreeLoad, along_branches, per_branch, previous

# Alone, a leafy twig would whip right round in a gale. In a crown it meets its neighbours. So a
# side branch stiffens where it nears this many radians of lean: level ones sooner than those that
# hang or stand.
_LEVEL_LEAN, _PLUMB_LEAN = 0.45, 1.7
_STILLING_LEAN = 0.5  # rad of lean beyond which its swing grows no further


@dataclass(frozen=True, eq=False)
class Bending:
    """A plant's drag in one wind, and its bends as if they were small."""

    skeleton: Skeleton
    downwind: Floats  # (3,) unit vector
    freedom: Floats  # (nodes,) share of its motion that the ground leaves each
    exposure: Floats  # (nodes,) share of the open wind that reaches each
    speed: Floats  # (nodes,) m/s
    leaf_force: Floats  # (nodes,) N
    force: Floats  # (nodes,) N in all
    subtree_load: SubtreeLoad  # of that force
    arm: Floats  # (nodes, 3) unit vector from a segment to the centre of the drag that it bears
    slope: Floats  # (nodes,) rad from the branch's base
    modal_slope: Floats  # (nodes, MODES) each mode's part of that

    @classmethod
    def of(
        cls, plant: Plant, loads: Loads, modes: Modes, wind: WindParameters, sides: list[float]
    ) -> Bending:
        """The wind blows toward the first of `sides` (degrees); shelter is the mean over all."""
        position, foliage = plant.skeleton.position, loads.leaf_area * wind.wind_shelter
        reached = floats(np.mean([exposure(position, foliage, side) for side in sides], axis=0))
        return cls.sheltered(plant, loads, modes, wind, heading(sides[0])[0], reached)

    @classmethod
    def sheltered(
        cls,
        plant: Plant,
        loads: Loads,
        modes: Modes,
        wind: WindParameters,
        downwind: Floats,
        reached: Floats,
    ) -> Bending:
        """`reached` is the share of the wind that gets to each node."""
        skeleton, position = plant.skeleton, plant.skeleton.position
        height = position[:, 2] - position[:, 2].min() + skeleton.radius
        speed = floats(wind.felt * profile(height) * reached)
        on_leaves, on_solids = drag(loads, speed, plant.material.streamlining)
        on_leaves *= loads.freedom[skeleton.branch_start[1:] - 1][skeleton.branch]
        force = wind.wind_response * (on_leaves + on_solids)
        subtree_load = SubtreeLoad.of(skeleton, force)
        slopes = modes.slopes.under(skeleton, subtree_load)
        total = floats(slopes.sum(axis=1))
        return cls(
            skeleton=skeleton,
            downwind=downwind,
            freedom=loads.freedom,
            exposure=reached,
            speed=speed,
            leaf_force=wind.wind_response * on_leaves,
            force=force,
            subtree_load=subtree_load,
            arm=unit(subtree_load.centre - (position + position[skeleton.below]) / 2),
            slope=along_branches(skeleton, np.maximum(total - previous(skeleton, total), 0)),
            modal_slope=slopes[:, :MODES],
        )

    def yields(self) -> Floats:
        """(nodes, 1 + MODES) of each segment to the mean wind and to each mode's unit gust.

        This is the second look-up in the chain of beams.py.
        """
        skeleton = self.skeleton
        branch, length = skeleton.branch, skeleton.segment_length
        is_side = ~skeleton.is_stem
        extent = per_branch(skeleton, length)
        levelness = per_branch(skeleton, length * (1 - self.arm[:, 2] ** 2)) / extent
        crowding = is_side * (levelness / _LEVEL_LEAN + (1 - levelness) / _PLUMB_LEAN)
        load = 1 / np.hypot(1, self.slope * crowding[branch])

        slope = load * self.slope
        deflection = per_branch(skeleton, slope * length) / extent
        share = slope / np.maximum(slope[skeleton.branch_start[1:] - 1], 1e-30)[branch]
        overload = np.maximum(deflection / beams.HEAVIEST_LOAD, 1)
        factor = load * beams.large_deflection_factor(deflection[branch], share) / overload[branch]
        swing = factor / np.hypot(1, is_side[branch] * slope / _STILLING_LEAN)

        from_base = np.column_stack([factor * self.slope, swing[:, None] * self.modal_slope])
        return floats(from_base - previous(skeleton, from_base))
