"""Motion as the fewest morph targets that reproduce one clip.

The source's keys serve every wind speed and direction, and a clip uses few of their combinations.
So the targets are the clip's principal components, found on a sample of the exported vertices. A
shoot turns with its anchor, which is not linear in the keys; it is linearised about the mean pose.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints
from ...base.errors import PlantSimError
from ...base.indices import spread_out
from ...base.products import product
from ...base.progress import Progress, Steps
from .parts import Points

SAMPLE = 12_000  # vertices that a fit is made on
_ERROR_POINTS, _ERROR_FRAMES = 5_000, 32
_MEAN_FRAMES = 12
_BATCH = 8  # poses of the whole mesh at a time
_NEGLIGIBLE = 1e-4  # of the motion
_STILL = 1e-7  # m RMS. Less is rounding noise.


class Clip(NamedTuple):
    """The source mesh over time."""

    rest: Floats  # (vertices, 3) m
    keys: Singles  # (keys, vertices, 3) m from rest
    weights: Floats  # (frames, keys)

    def offsets(self, weights: Floats) -> Singles:
        """(rows, vertices, 3) for (rows, keys). The keys are read once for all rows."""
        return product(weights, self.keys)

    def restrict(self, points: Points) -> tuple[Clip, Points]:
        """Only the vertices that some points depend on, and those points renumbered."""
        arms = points.source[points.in_shoot, None] + (1, 2)
        used = np.union1d(points.source, arms)
        clip = Clip(self.rest[used], np.take(self.keys, used, axis=1), self.weights)
        return clip, Points(ints(np.searchsorted(used, points.source)), points.local)

    def moves(self) -> bool:
        return bool(self.weights.any() and self.keys.any())


class Components(NamedTuple):
    """At frame f the keys' weights are `mean + scores[f] @ mixes`."""

    mean: Floats  # (keys,)
    loadings: Floats  # (components, keys), strongest first
    scores: Floats  # (frames, components), each with variance 1
    residual: Floats  # (components,) RMS share of the motion lost with this one and all later ones


class Morphs(NamedTuple):
    targets: Singles  # (targets, vertices, 3) m; the first is always on
    weights: Floats  # (frames, targets) from 0 to 1, since importers clamp them to that

    def offsets(self, frames: Ints, chosen: Ints) -> Floats:
        return floats(product(self.weights[frames], self.targets.take(chosen, axis=1)))


def either_way(
    clip: Clip, points: Points, mean: Floats, loadings: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """The points' positions, with the keys at `mean` plus and minus each of the `loadings`."""
    middle = clip.rest + clip.offsets(mean[None])[0]
    for start in range(0, len(loadings), _BATCH):
        for offsets in clip.offsets(loadings[start : start + _BATCH]):
            yield points.posed(middle + offsets), points.posed(middle - offsets)


def components(clip: Clip, points: Points) -> Components:
    frames, mean = len(clip.weights), clip.weights.mean(axis=0)
    scores, singular, loadings = np.linalg.svd(clip.weights - mean, full_matrices=False)
    scores, loadings = scores * frames**0.5, loadings * singular[:, None] / frames**0.5
    clip, sample = clip.restrict(points.sample(SAMPLE))
    shapes = np.stack([(on - back) / 2 for on, back in either_way(clip, sample, mean, loadings)])
    # Flutter can dwarf the sway of the wood, so wood and shoots each count by their own motion.
    grams = []
    for group in (~sample.in_shoot, sample.in_shoot):
        own = shapes[:, group].reshape(len(shapes), -1)
        if own.size and np.mean(own**2) > _STILL**2:
            grams.append(floats(product(own, own.T)) / (own**2).sum())
    if not grams:
        return Components(mean, loadings[:0], scores[:, :0], np.zeros(0))
    power, turn = np.linalg.eigh(np.sum(grams, axis=0))
    turn = turn[:, np.argsort(-power)[: np.count_nonzero(power > _NEGLIGIBLE**2)]]
    shares = np.einsum("gij,ic,jc->cg", np.array(grams), turn, turn)
    residual = np.sqrt(np.cumsum(shares[::-1], axis=0)[::-1].max(axis=1))
    return Components(mean, turn.T @ loadings, scores @ turn, residual)


def fit_morphs(clip: Clip, points: Points, tolerance: float, megabytes: float) -> Steps[Morphs]:
    count = len(points.source)
    most_targets = int(megabytes * 1e6 / (12 * count))
    if most_targets < 3:
        raise PlantSimError(
            f"morph_megabytes is {megabytes:g}, and {count:,} vertices need {36e-6 * count:.1f} "
            "for the least motion; raise it, or use cards, a rig or less detail"
        )
    found = components(clip, points)
    wanted = np.count_nonzero(found.residual > tolerance)
    scores = found.scores[:, : min(wanted, most_targets - 1)]
    least, spans = scores.min(axis=0), np.ptp(scores, axis=0)

    targets = np.empty((1 + len(spans), count, 3), np.float32)
    # A turning leaf's mean position lies inside its arc, so average poses in mirrored pairs.
    deviations = clip.weights[spread_out(len(clip.weights), _MEAN_FRAMES)] - found.mean
    total = np.zeros((count, 3))
    for on, back in either_way(clip, points, found.mean, deviations):
        yield Progress("Fitting morph targets", 0)
        total += on + back
    targets[0] = total / (2 * len(deviations)) - points.posed(clip.rest)
    moved = either_way(clip, points, found.mean, found.loadings[: len(spans)])
    for index, (span, (on, back)) in enumerate(zip(spans, moved, strict=True)):
        yield Progress("Fitting morph targets", index / len(spans))
        shape = (on - back) / 2
        targets[0] += least[index] * shape
        targets[index + 1] = span * shape
    weights = np.column_stack([np.ones(len(scores)), (scores - least) / spans])
    return Morphs(targets, floats(weights))


def motion_error(
    clip: Clip, points: Points, offsets: Callable[[Ints, Ints], Floats], among: Ints
) -> float:
    """RMS error over the RMS of the source's sway about its mean pose, `among` these points.

    `offsets(frames, chosen)` gives the exported motion (frames, chosen points, 3).
    """
    chosen = ints(among[spread_out(len(among), _ERROR_POINTS)])
    clip, sample = clip.restrict(Points(points.source[chosen], points.local[chosen]))
    frames = np.unique(np.linspace(0, len(clip.weights) - 1, _ERROR_FRAMES).astype(int))
    true = np.stack([sample.posed(clip.rest + each) for each in clip.offsets(clip.weights[frames])])
    true -= sample.posed(clip.rest)
    error = offsets(ints(frames), chosen) - true
    sway = np.mean((true - true.mean(axis=0)) ** 2)
    return float(np.sqrt(np.mean(error**2) / sway)) if sway > _STILL**2 else 0.0
