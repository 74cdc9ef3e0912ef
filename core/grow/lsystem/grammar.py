"""A grammar as flat tables, ready for the kernels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Flags, Floats, Ints
from .source import Span

# The first symbols of every grammar. The axiom is the successor of START.
PUSH, POP, CUT, START = range(4)
FIXED_NAMES = ("[", "]", "%", "")

RULE = np.dtype(
    [
        ("pattern", "i4"),  # its predecessor's row in the patterns; the contexts' rows follow
        ("lefts", "i4"),  # modules in the left context, which are stored nearest first
        ("rights", "i4"),
        ("test", "i4"),  # instructions from `test` to `body` compute the condition,
        ("body", "i4"),  # from `body` to `make` the local variables and the weight,
        ("make", "i4"),  # and from `make` to `end` the successor's arguments
        ("end", "i4"),
        ("condition", "i4"),  # register
        ("weight", "i4"),  # register; -1 for a rule that is not stochastic
        ("successor", "i4"),  # its first and one past its last row in the successors
        ("successor_end", "i4"),
        ("least_total", "i4"),  # 1 where weights are probabilities, which may leave a remainder
    ]
)
PATTERN = np.dtype([("symbol", "i4"), ("arity", "i4"), ("register", "i4")])
SUCCESSOR = np.dtype([("symbol", "i4"), ("arity", "i4"), ("argument", "i4"), ("salt", "i4")])


class Tables(NamedTuple):
    rules: NDArray[np.void]  # RULE, by section, then by predecessor, then in order of trial
    patterns: NDArray[np.void]  # PATTERN: a module to match, and the first register it fills
    successors: NDArray[np.void]  # SUCCESSOR: a module to write, and its first row in `arguments`
    arguments: Ints  # registers
    code: Ints  # (instructions, 5)
    ignored: Flags  # (symbols,) passed over when contexts are matched


@dataclass(frozen=True, eq=False)
class Grammar:
    name: str
    tables: Tables
    rule_start: Ints  # (sections, symbols + 1) the rules for each predecessor
    rule_text: tuple[Span, ...]
    names: tuple[str, ...]  # of the symbols
    command: Ints  # (symbols,) for the turtle
    factor: Floats  # (symbols,)
    registers: Floats  # as they are before the axiom is written
    inputs: dict[str, int]  # registers that the caller fills
    settings: dict[str, tuple[Span, list[int]]]  # their registers, set once the axiom is written
    random: bool
    step_dependent: bool  # a rule may apply in a later step, though the word has not changed
    houdini: bool
