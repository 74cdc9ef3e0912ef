"""Where wood is cut. A cut parts one segment and adds no node, so every array keeps its size."""

from __future__ import annotations

from typing import NamedTuple


class Cut(NamedTuple):
    """Below the cut, the segment is rigid with the parent's pose; above it, with the node's."""

    frame: int  # The two sides are still one at this frame, and apart at the next.
    node: int
    fraction: float  # along the segment that leads to the node
    body: int  # the one that it sets loose
    parent_body: int
    snapped: bool

    @property
    def place(self) -> float:
        return self.node - 1 + self.fraction
