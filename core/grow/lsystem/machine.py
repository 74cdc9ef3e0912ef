"""The register machine that evaluates a grammar's expressions.

Numbers, variables and intermediate results all live in one array of registers, and an instruction
reads up to three and writes one. A stack machine would spend most of its instructions on pushes;
here a constant or a parameter that is passed on costs none.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any, cast

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.kernels import helper
from ...base.randomness import draw

DEGREE = math.pi / 180

# numba compiles a helper afresh for each integer type and each literal that it is called with.
as_int64 = cast("Callable[[Any], int]", np.int64)


class Op(IntEnum):
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    REMAINDER = auto()
    POWER = auto()
    LESS = auto()
    AT_MOST = auto()
    EQUAL = auto()
    SELECT = auto()
    FLOOR = auto()
    LOG = auto()
    SINE = auto()
    ARCTANGENT = auto()
    DRAW = auto()


@helper
def run(code: Ints, first: int, last: int, registers: Floats, stream: Any) -> None:
    """Execute rows of `code` (instructions, 5): operation, result and three operand registers."""
    for row in range(first, last):
        operation = code[row, 0]
        a, b = registers[code[row, 2]], registers[code[row, 3]]
        if operation == Op.MULTIPLY:
            value = a * b
        elif operation == Op.ADD:
            value = a + b
        elif operation == Op.SUBTRACT:
            value = a - b
        elif operation == Op.DIVIDE:
            value = a / b
        elif operation == Op.DRAW:
            value = draw(stream, as_int64(a))
        elif operation == Op.LESS:
            value = 1.0 if a < b else 0.0
        elif operation == Op.AT_MOST:
            value = 1.0 if a <= b else 0.0
        elif operation == Op.EQUAL:
            value = 1.0 if a == b else 0.0
        elif operation == Op.SELECT:
            value = b if a != 0 else registers[code[row, 4]]
        elif operation == Op.POWER:
            value = math.pow(a, b)
        elif operation == Op.REMAINDER:
            value = a - b * np.trunc(a / b)
        elif operation == Op.FLOOR:
            value = np.floor(a)
        elif operation == Op.LOG:
            value = math.log(a)
        elif operation == Op.SINE:
            value = math.sin(a * DEGREE)
        else:
            value = math.atan2(a, b) / DEGREE
        # A comparison with NaN must give NaN, not false.
        undefined = operation >= Op.LESS and operation <= Op.EQUAL and (a != a or b != b)
        registers[code[row, 1]] = math.nan if undefined else value
