"""Any motion of a skeleton as a few poses, blended by weights that change with time.

Principal components of the moving mesh would cost frames × vertices. Here a few hundred probe nodes
are followed through all frames, which is enough to find the weights. The poses that go with them
are then fitted, for every node, from a few frames for each, and only those poses are ever skinned.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base import randomness
from ..base.arrays import Floats, Ints, Singles, floats, ints, singles, unit
from ..base.indices import spread_out
from ..base.products import add_product, product
from ..base.progress import Progress, Steps
from ..plant.skeleton import Skeleton

# Given times and nodes: batches (times, nodes, 3, 4) of their poses, less the rest pose.
Poses = Callable[[Floats, Ints], Iterable[Singles]]

PROBES = 600
_STAGE = "Baking motion"
# Twigs turn quickly but travel little, so by travel alone they would be dropped first. Their
# directions count too, and may keep this many times the relative error.
_DIRECTION_SLACK = 2.5
# Fitting from fewer frames than there are adds error: a tenth, with this many frames for each key.
_FRAMES_PER_KEY, _FITTING_LOSS = 5, 1.1
_SPARE_DIRECTIONS = 12  # beyond those wanted, for the random search to find them all


class Quality(NamedTuple):
    error: float  # RMS, over that of the motion about its mean
    stretch: float  # of segments, which 99 in 100 stay under
    most_keys: int  # This limit wins over the other two.


@dataclass(frozen=True, eq=False)
class Blend:
    """At time t the pose is the rest pose plus the sum of weights[t, k] · shapes[k]."""

    shapes: Singles  # (keys, nodes, 3, 4)
    weights: Floats  # (times, keys)


@dataclass(frozen=True, eq=False)
class Probes:
    nodes: Ints
    position: Floats  # (probes, 3) m
    direction: Floats  # (probes, 3) along the segment; for some across it, as leaves stick out

    @classmethod
    def among(cls, skeleton: Skeleton, candidates: Ints) -> Probes:
        """Probes drawn evenly from `candidates`: the node of each vertex, say."""
        nodes = ints(candidates[spread_out(len(candidates), PROBES)])
        position = skeleton.position[nodes]
        direction = unit(position - skeleton.position[skeleton.below[nodes]])
        direction[::4] = unit(np.cross(direction[::4], [3, 5, 4]))
        return cls(nodes, position, direction)

    def read(self, poses: Singles) -> Singles:
        """(n, 2, probes, 3) change of position and of direction, from (n, probes, 3, 4)."""
        x, y, z, shift = np.moveaxis(poses, -1, 0)
        p, d = singles(self.position.T[:, :, None]), singles(self.direction.T[:, :, None])
        return np.stack([x * p[0] + y * p[1] + z * p[2] + shift, x * d[0] + y * d[1] + z * d[2]], 1)


@dataclass(frozen=True, eq=False)
class ProbeTrace:
    poses: Poses
    times: Floats
    nodes: int
    probes: Probes
    trace: Singles  # (times, 2, probes, 3)


def compress(probed: ProbeTrace, quality: Quality) -> Steps[Blend]:
    """The fewest keys that reach the quality.

    The first is the mean, with weight 1; the others have mean 0 and reach ±1.
    """
    times = probed.times
    remainder = probed.trace - probed.trace.mean(axis=0)
    sizes = np.sqrt([_variation(probed.trace[:, each]) * len(times) for each in (0, 1)])
    allowed = sizes * (1, _DIRECTION_SLACK)
    components = principal(remainder / singles(allowed)[:, None, None], quality.most_keys - 1)
    yield Progress(_STAGE, 0.15)
    count = _enough(
        probed, remainder, components, allowed * quality.error / _FITTING_LOSS, quality.stretch
    )
    chosen = components[:, :count]
    weights = np.column_stack([np.ones(len(times)), chosen / np.abs(chosen).max(axis=0)])

    frames = spread_out(len(times), _FRAMES_PER_KEY * (count + 8))
    fit = np.linalg.pinv(weights[frames])
    shapes = np.zeros((count + 1, probed.nodes, 3, 4), np.float32)
    done = 0
    for batch in probed.poses(times[frames], ints(np.arange(probed.nodes))):
        add_product(shapes, fit[:, done : done + len(batch)], batch)
        done += len(batch)
        yield Progress(_STAGE, 0.2 + 0.8 * done / len(frames))
    return Blend(shapes, floats(weights))


def _variation(series: Floats | Singles) -> float:
    """Summed variance over time. A steady pose has only rounding error, which must not count."""
    mean = series.mean(axis=0, dtype=np.float64)
    return float(max(series.var(axis=0).sum(), 1e-4 * (mean**2).sum(), 1e-30))


def principal(series: Singles, most: int) -> Floats:
    """(times, ≤ most) orthonormal series that explain the most, by a random range finder."""
    rows = series.reshape(len(series), -1)
    columns = singles(rows.T)
    width = min(most + _SPARE_DIRECTIONS, len(rows))
    span = randomness.uniform(0, "range finder", *np.ix_(range(len(rows)), range(width))) - 0.5
    span, _ = np.linalg.qr(floats(product(product(span.T, rows), columns).T))
    seen = product(span.T, rows)
    energy, mixture = np.linalg.eigh(floats(product(seen, seen.T)))
    real = energy[::-1] > 1e-6 * max(energy[-1], 1e-3)
    return floats((span @ mixture[:, ::-1][:, real])[:, :most])


def _enough(
    probed: ProbeTrace, remainder: Singles, components: Floats, allowed: Floats, stretch: float
) -> int:
    """How many components bring stretch, and the errors of travel and direction, within bounds."""
    parts = product(components.T, remainder)
    explained = np.cumsum(np.einsum("kfpx,kfpx->kf", parts, parts), axis=0, dtype=np.float64)
    whole = np.einsum("tfpx,tfpx->f", remainder, remainder, dtype=np.float64)
    left = np.vstack([whole, whole - explained])
    fewest = int((left[:-1] > allowed**2).any(axis=1).sum())

    frames = spread_out(len(remainder), 48)
    direction = probed.probes.direction + (probed.trace - remainder)[frames, 1]
    direction += product(components[frames, :fewest], parts[:fewest, 1])
    has_length = probed.probes.direction.any(axis=1)
    for count in range(fewest, len(parts)):
        length = np.sqrt(np.einsum("tpx,tpx->tp", direction, direction))
        if np.mean(has_length & (np.abs(length - 1) > stretch)) < 0.01:
            return count
        direction += components[frames, count, None, None] * parts[count, 1]
    return len(parts)
