"""Deriving a word from a grammar: parallel rewriting, independent of geometry.

Every module carries a key, made from its parent's, and all its random draws come from that key.
With one shared generator, a twig more on the first branch would change every branch after it.

A step runs once into the buffers at hand, and counts what does not fit. So the size of a word is
known, and can be refused, before memory is taken for it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Floats, Ints
from ...base.errors import PlantSimError
from ...base.kernels import helper, inlined_helper, kernel
from ...base.randomness import draw, key, subkey
from .grammar import CUT, POP, PUSH, START, Grammar, Tables
from .machine import as_int64, run
from .parser import ITERATION

MOST_MODULES = 5_000_000
MOST_ARGUMENTS = 15_000_000
# Work is counted in operations of about the time it takes to copy a module, so that the limit
# comes after about a second whatever a grammar spends it on.
MOST_OPERATIONS = 100_000_000
INSTRUCTION_WORK, STEP_WORK = 4, 10_000

_OK, _UNDEFINED, _NEGATIVE_WEIGHT, _OVER_WORK_LIMIT = range(4)


class Word(NamedTuple):
    symbol: Ints  # (modules,)
    key: NDArray[np.uint64]  # (modules,)
    start: Ints  # (modules + 1,) into the arguments
    arguments: Floats

    @classmethod
    def blank(cls, modules: int, arguments: int) -> Word:
        symbol, start = np.empty(modules, np.int32), np.zeros(modules + 1, np.int32)
        return cls(symbol, np.empty(modules, np.uint64), start, np.empty(arguments))

    def first(self, modules: int) -> Word:
        return Word(
            self.symbol[:modules], self.key[:modules], self.start[: modules + 1], self.arguments
        )


class Derivation:
    """A word as it is being derived. It starts as the axiom."""

    def __init__(self, grammar: Grammar, seed: int, given: Mapping[str, float]) -> None:
        self.grammar = grammar
        self.registers = grammar.registers.copy()
        for name, value in given.items():
            self.registers[grammar.inputs[name]] = value
        self.steps, self._work = 0, 0
        self._front, self._back = Word.blank(1, 0), Word.blank(0, 0)
        self._front.symbol[0], self._front.key[0] = START, key(seed, "grammar")
        self.word = self._front
        self.rewrite(0)

    def rewrite(self, section: int, attempt: int = 0) -> bool:
        """Apply one section's rules to all modules at once. Returns whether anything changed."""
        grammar = self.grammar
        self.registers[grammar.inputs[ITERATION]] = self.steps
        # Untouched pages cost nothing, so oversized buffers are cheaper than running a step twice.
        self._reserve(4 * len(self.word.symbol), 4 * int(self.word.start[-1]))
        while True:
            modules, arguments, changes, work, fault, rule = _rewrite(
                grammar.tables,
                grammar.rule_start[section],
                self.registers,
                self.word,
                self._back,
                (self.steps * 3 + section) << 20 | attempt,
                MOST_OPERATIONS - self._work,
            )
            self._check(modules, arguments, fault, rule)
            if not self._reserve(modules, arguments):
                break
        self._work += work + STEP_WORK
        self._front, self._back = self._back, self._front
        self.word = self._front.first(modules)
        return changes > 0

    def _reserve(self, modules: int, arguments: int) -> bool:
        """Returns whether the spare buffers had to be replaced."""
        modules, arguments = min(modules, MOST_MODULES), min(arguments, MOST_ARGUMENTS)
        if modules <= len(self._back.symbol) and arguments <= len(self._back.arguments):
            return False
        self._back = Word.blank(
            min(8 * modules + 4096, MOST_MODULES), min(8 * arguments + 4096, MOST_ARGUMENTS)
        )
        return True

    def _check(self, modules: int, arguments: int, fault: int, rule: int) -> None:
        grammar = self.grammar
        if fault in (_UNDEFINED, _NEGATIVE_WEIGHT):
            cause = {
                _UNDEFINED: "a number that is infinite or undefined, as from a division by zero",
                _NEGATIVE_WEIGHT: "a negative weight",
            }[fault]
            raise grammar.rule_text[rule].error(f"in step {self.steps} this gives {cause}")
        for over, limit in (
            (modules > MOST_MODULES, f"{MOST_MODULES:,} modules"),
            (arguments > MOST_ARGUMENTS, f"{MOST_ARGUMENTS:,} parameters"),
            (fault == _OVER_WORK_LIMIT, f"{MOST_OPERATIONS:,} operations"),
        ):
            if over:
                raise PlantSimError(
                    f"{grammar.name} passes the limit of {limit} in step {self.steps}; "
                    "use fewer iterations"
                )

    def text(self) -> str:
        word, names = self.word, self.grammar.names
        start = word.start.tolist()
        numbers = [f"{value + 0.0:.10g}" for value in word.arguments[: start[-1]].tolist()]
        return "".join(
            names[symbol] + (f"({','.join(numbers[first:last])})" if last > first else "")
            for symbol, first, last in zip(word.symbol.tolist(), start, start[1:], strict=False)
        )


@helper
def branch_end(symbol: Ints, module: int, direction: int) -> int:
    """The bracket that ends the branch around `module` in a direction (±1), or one off the word."""
    depth = 0
    module += direction
    while 0 <= module < len(symbol):
        if symbol[module] == PUSH:
            depth += direction
        elif symbol[module] == POP:
            depth -= direction
        if depth < 0:
            break
        module += direction
    return module


@helper
def _bind(pattern: Any, word: Word, module: int, registers: Floats) -> bool:
    """Whether a module fits a pattern. If so, its arguments go into the pattern's registers."""
    if module < 0 or module >= len(word.symbol) or word.symbol[module] != pattern.symbol:
        return False
    first = word.start[module]
    if word.start[module + 1] - first != pattern.arity:
        return False
    for argument in range(pattern.arity):
        registers[pattern.register + argument] = word.arguments[first + argument]
    return True


@helper
def _in_context(
    tables: Tables, rule: Any, word: Word, module: int, registers: Floats
) -> tuple[bool, int]:
    """Whether both contexts match, and how many modules were passed to find out.

    The left context is the path to the root. The right one passes over side branches, unless it
    names one; the rest of a named branch is passed over too.
    """
    symbol, row = word.symbol, rule.pattern + 1
    left, right, matches = module, module, True
    while matches and row <= rule.pattern + rule.lefts:
        left -= 1
        if left >= 0 and symbol[left] == POP:
            left = branch_end(symbol, left, as_int64(-1))
        elif left < 0 or not (symbol[left] == PUSH or tables.ignored[symbol[left]]):
            matches = _bind(tables.patterns[row], word, left, registers)
            row += 1
    while matches and row <= rule.pattern + rule.lefts + rule.rights:
        wanted = tables.patterns[row].symbol
        right = branch_end(symbol, right, as_int64(1)) if wanted == POP else right + 1
        if right < len(symbol) and symbol[right] == PUSH and wanted != PUSH:
            right = branch_end(symbol, right, as_int64(1))
        elif right >= len(symbol) or not tables.ignored[symbol[right]]:
            matches = _bind(tables.patterns[row], word, right, registers)
            row += 1
    return matches, right - left


@helper
def _applies(
    tables: Tables, rule: Any, word: Word, module: int, registers: Floats, stream: Any
) -> tuple[float, int]:
    """The rule's condition (0 if its pattern does not match), and the work that this took."""
    if not _bind(tables.patterns[rule.pattern], word, module, registers):
        return 0.0, 1
    work = 2 + INSTRUCTION_WORK * (rule.body - rule.test)
    if rule.lefts + rule.rights > 0:
        matches, passed = _in_context(tables, rule, word, module, registers)
        work += passed
        if not matches:
            return 0.0, work
    run(tables.code, rule.test, rule.body, registers, stream)
    if registers[rule.condition] != 0:
        run(tables.code, rule.body, rule.make, registers, stream)
        work += 2 + INSTRUCTION_WORK * (rule.make - rule.body)
    return registers[rule.condition], work


@helper
def _choose(
    tables: Tables, first: int, last: int, word: Word, module: int, registers: Floats, stream: Any
) -> tuple[int, int, int]:
    """The rule to apply (-1 for none) with its registers filled, the work done, and any fault.

    The first rule that applies wins, unless it has a weight: then all weighted rules that apply
    compete, each replacing the choice so far with its share of the weight so far.
    """
    chosen, fallback, total, least, work = -1, -1, 0.0, 0, 0
    for row in range(first, last):
        rule = tables.rules[row]
        condition, cost = _applies(tables, rule, word, module, registers, stream)
        work += cost
        if condition == 0:
            continue
        weight = 1.0 if rule.weight < 0 else registers[rule.weight]
        if not math.isfinite(condition + weight) or weight < 0:
            return row, work, _NEGATIVE_WEIGHT if weight < 0 else _UNDEFINED
        if rule.weight >= 0:
            total, least = total + weight, rule.least_total
            if draw(stream, 2**32 + row - first) * total < weight:
                chosen = row
        elif total == 0:
            return row, work, _OK
        elif fallback < 0:
            fallback = row
    # Each rule has its own registers, so those of the chosen rule still hold its arguments.
    return fallback if draw(stream, as_int64(0)) * least > total else chosen, work, _OK


@inlined_helper
def _next_to_rewrite(symbol: Ints, rule_start: Ints, first: int) -> int:
    for module in range(np.uint64(first), np.uint64(len(symbol))):
        own = np.uint32(symbol[module])
        if (own == CUT) | (rule_start[own + np.uint32(1)] > rule_start[own]):
            return as_int64(module)
    return len(symbol)


@inlined_helper
def _copy(word: Word, first: int, end: int, out: Word, modules: int, arguments: int) -> None:
    """Most of a word is finished, so whole runs are copied, in loops that LLVM can vectorize."""
    shift, values = (
        arguments - word.start[first],
        word.arguments[word.start[first] : word.start[end]],
    )
    symbol, keys, start = word.symbol[first:end], word.key[first:end], word.start[first + 1 :]
    to_symbol, to_key, to_start = out.symbol[modules:], out.key[modules:], out.start[modules + 1 :]
    for k in range(len(symbol)):
        to_symbol[k], to_key[k], to_start[k] = symbol[k], keys[k], start[k] + shift
    to_values = out.arguments[arguments:]
    for k in range(len(values)):
        to_values[k] = values[k]


@kernel
def _rewrite(
    tables: Tables, rule_start: Ints, registers: Floats, word: Word, out: Word, salt: int, most: int
) -> tuple[int, int, int, int, int, int]:
    """One step. Returns modules, arguments, changes, work, and any fault with its rule."""
    modules, arguments, changes, work, module = 0, 0, 0, 0, as_int64(0)
    capacity, argument_capacity = len(out.symbol), len(out.arguments)
    while module < len(word.symbol) and modules <= MOST_MODULES:
        symbol, row = word.symbol[module], -1
        work += 1
        if work > most:
            return modules, arguments, changes, work, _OVER_WORK_LIMIT, 0
        if symbol == CUT:
            module = branch_end(word.symbol, module, as_int64(1))
            changes += 1
            continue
        first, last = rule_start[symbol], rule_start[symbol + 1]
        if last > first:
            stream = subkey(word.key[module], ~salt)
            row, cost, fault = _choose(tables, first, last, word, module, registers, stream)
            work += cost
            if fault != _OK:
                return modules, arguments, changes, work, fault, row
        if row < 0:
            end = _next_to_rewrite(word.symbol, rule_start, module + 1)
            count, more = end - module, word.start[end] - word.start[module]
            if modules + count <= capacity and arguments + more <= argument_capacity:
                _copy(word, module, end, out, modules, arguments)
            modules, arguments, work = modules + count, arguments + more, work + count - 1 + more
            module = end - 1
        else:
            rule = tables.rules[row]
            run(tables.code, rule.make, rule.end, registers, stream)
            changes += 1
            work += INSTRUCTION_WORK * (rule.end - rule.make)
            for written in range(rule.successor, rule.successor_end):
                new = tables.successors[written]
                work += 1 + new.arity
                for source in range(new.argument, new.argument + new.arity):
                    value = registers[tables.arguments[source]]
                    if not math.isfinite(value):
                        return modules, arguments, changes, work, _UNDEFINED, row
                    if arguments < argument_capacity:
                        out.arguments[arguments] = value
                    arguments += 1
                if modules < capacity:
                    out.symbol[modules] = new.symbol
                    out.key[modules] = subkey(word.key[module], as_int64(new.salt))
                    out.start[modules + 1] = arguments
                modules += 1
        module += 1
    return modules, arguments, changes, work, _OK, 0
