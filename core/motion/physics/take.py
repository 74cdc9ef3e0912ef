"""A simulation's frames, kept for baking."""

from __future__ import annotations

from ...base.arrays import Floats, Singles, singles
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps
from .cuts import Cut
from .poses import plant_poses
from .world import World

MOST_NODE_FRAMES = 100_000_000  # 2.8 GB


class Take:
    """Frame 0 is the world as it was when the take began."""

    def __init__(self, world: World) -> None:
        self.world = world
        # Travel rather than position: single precision then holds it wherever the plant stands.
        self._frames: list[tuple[Singles, Singles]] = []
        self.keep()

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def cuts(self) -> list[Cut]:
        return self.world.cuts

    def keep(self) -> None:
        world = self.world
        check_size(world, len(self) + 1)
        self._frames.append((singles(world.position - world.wood.rest), singles(world.turn)))

    def position(self, frame: int) -> Floats:
        return self.world.wood.rest + self._frames[frame][0]

    def poses(self, plant: int, frame: int) -> Singles:
        """(nodes, 3, 4) of one plant in its own space."""
        return plant_poses(self.world.wood, plant, self.position(frame), self._frames[frame][1])


def check_size(world: World, frames: int) -> None:
    most = MOST_NODE_FRAMES // len(world.wood)
    if frames > most:
        raise PlantSimError(
            f"a simulation of {len(world.wood):,} nodes can last {most:,} frames, not {frames:,}; "
            "shorten it or simulate fewer plants"
        )


def run(world: World, frames: int) -> Steps[Take]:
    """A take of `frames` frames, the present one included."""
    check_size(world, frames)
    take = Take(world)
    while len(take) < frames:
        yield Progress("Simulating", len(take) / frames)
        world.advance()
        take.keep()
    return take
