"""Effects that follow the timeline. Index f of a track is the scene's frame 1 + f."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ...base.arrays import Flags, Floats
from ...spatial.crossings import crossings
from ..physics.parameters import STRONG_PULL
from ..physics.world import World


@dataclass(frozen=True, eq=False)
class Tug:
    node: int
    targets: Floats  # (frames, 3) m
    holding: Flags  # (frames,)
    force: float = STRONG_PULL  # N at most

    def act(self, world: World) -> None:
        frame = world.frame + 1
        if frame < len(self.holding) and self.holding[frame]:
            world.pull(self.node, self.targets[frame], self.force)


@dataclass(frozen=True, eq=False)
class Saw:
    """Cuts all wood that passes through a surface at one frame."""

    frame: int
    triangles: Floats  # (t, 3, 3) m
    toward: Floats | None = None

    def act(self, world: World) -> None:
        if world.frame == self.frame:
            # From the tips down, so that each hinge is made for the piece that it finally holds.
            for place in crossings(world.tails(), world.position, self.triangles)[::-1]:
                world.cut(place, self.toward)


@dataclass(eq=False)
class Obstacle:
    """A mesh that may move and deform. In a frame where its number of faces changes, it jumps."""

    triangles_at: Callable[[int], Floats]  # (t, 3, 3) m; asked once for each frame, in order
    _last: Floats | None = field(default=None, init=False)

    def act(self, world: World) -> None:
        before = self.triangles_at(world.frame) if self._last is None else self._last
        self._last = after = self.triangles_at(world.frame + 1)
        world.obstruct(before if before.shape == after.shape else after, after)
