"""A Stage as the arrays that a Plant stores, so that it can grow on in any later release."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...plant.skeleton import MOST_IDS, require
from .life import Stage
from .nodes import Nodes
from .regrowth import Setback


def history_of(stage: Stage) -> dict[str, NDArray[Any]]:
    counts = np.array([stage.step, stage.ids_used], np.int64)
    return stage.nodes._asdict() | {"counts": counts, "setback": np.array(stage.setback)}


def stage_in(history: Mapping[str, NDArray[Any]]) -> Stage:
    """Kernels check no bounds, so nothing is trusted."""
    require(history.keys() >= {*Nodes._fields, "counts", "setback"}, "its growth lacks a column")
    count, model = np.size(history["parent"]), Nodes.seed(1)
    for name, column in model._asdict().items():
        require(history[name].shape == (count, *column.shape[1:]), "its growth's columns differ")
    pairs = model._asdict().items()
    nodes = Nodes._make(np.ascontiguousarray(history[name], each.dtype) for name, each in pairs)
    in_order = (nodes.parent < np.arange(count)).all() and (nodes.parent[1:] >= 0).all()
    require(count > 0 and in_order and (nodes.radius > 0).all(), "its growth is not a tree")
    counts = history["counts"]
    require(counts.shape == (2,) and (abs(counts) < MOST_IDS).all(), "its growth has no age")
    require(history["setback"].shape == (4,), "its growth has no crown")
    setback = Setback(*np.abs(history["setback"]).tolist())
    return Stage(nodes, max(int(counts[0]), 0), int(counts[1]), setback)
