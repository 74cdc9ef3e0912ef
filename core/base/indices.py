"""Arrays of indices: grouping by them, renumbering them, and following the links that they make."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Ints, Singles, floats, ints

Index = TypeVar("Index", bound=NDArray[np.integer[Any]])


def grouped(labels: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct labels, the stable order that brings equal ones together, and their offsets."""
    order = ints(np.argsort(labels, kind="stable"))
    ordered = labels[order]
    opens = np.ones(len(labels), bool)
    opens[1:] = ordered[1:] != ordered[:-1]
    first = np.flatnonzero(opens)
    return ordered[first], order, ints(np.append(first, len(labels)))


def means(
    group: NDArray[np.integer[Any]], values: Floats | Singles, weight: Floats | None = None
) -> Floats:
    """(groups, columns) means of (rows, columns) `values`; 0 for a group without weight."""
    weighted = values.T if weight is None else weight * values.T
    sums = np.stack([np.bincount(group, column) for column in weighted], axis=1)
    return floats(sums / np.maximum(np.bincount(group, weight), 1e-300)[:, None])


def spread_out(count: int, most: int) -> Ints:
    """Up to `most` indices under `count`, even but with no period that the data could share."""
    if count <= most or not most:
        return ints(np.arange(min(count, most)))
    golden = np.arange(most) * (5**0.5 - 1) / 2 % 1
    edges = np.arange(most + 1, dtype=np.int64) * count // most
    return ints(edges[:-1] + golden * np.diff(edges))


def renumbering(kept: Flags) -> Ints:
    """The new index of each element, or -1. A spare entry keeps -1 at -1."""
    return ints(np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1))


def chain_ends(link: Index) -> Index:
    """Where following `link` from each element ends: at one that links to itself."""
    while ((further := link[link]) != link).any():
        link = further
    return link


def rows_of(ids: Ints, wanted: NDArray[np.integer[Any]]) -> Ints:
    """Where each `wanted` id stands among the distinct `ids`, or -1."""
    size = int(ids.max(initial=-1)) + 1
    row = np.full(size + 1, -1, np.int32)
    row[ids] = np.arange(len(ids))
    return ints(row[wanted.clip(-1, size)])
