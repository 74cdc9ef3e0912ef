"""Arithmetic in grammars, compiled for the register machine. Nothing is ever run as Python."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .machine import Op
from .source import NAME, Span

DEEPEST_EXPRESSION = 60
MOST_TERMS = 100_000  # after macros are expanded

Scope = Mapping[str, int]  # the register of each name

_TOKEN = re.compile(
    rf"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?:\s*(?:°|deg(?:rees)?\b))?"
    rf"|(?:math\.|random\.)?(?P<name>{NAME})|(?P<mark>\*\*|&&|\|\||[<>=!]=|\S))"
)

# Binding strength, and the function that an operator stands for.
_INFIX = {
    **dict.fromkeys(["||", "|", "or"], (1, "_or")),
    **dict.fromkeys(["&&", "&", "and"], (2, "_and")),
    **dict.fromkeys(["==", "="], (4, "_equal")),
    **dict.fromkeys(["!=", "≠"], (4, "_unequal")),
    **dict.fromkeys(["<=", "≤"], (4, "_at_most")),
    **dict.fromkeys([">=", "≥"], (4, "_at_least")),
    "<": (4, "_less"),
    ">": (4, "_more"),
    "+": (5, "_add"),
    "-": (5, "_subtract"),
    "*": (6, "_multiply"),
    "/": (6, "_divide"),
    "%": (6, "fmod"),
    **dict.fromkeys(["^", "**"], (8, "pow")),
}
_COMPARISON, _SIGN, _POWER = 4, 7, 8
_PREFIX = {"-": (_SIGN, "_negative"), "!": (_SIGN, "_not"), "not": (3, "_not")}

_PRIMITIVES = {
    ("_add", 2): Op.ADD,
    ("_subtract", 2): Op.SUBTRACT,
    ("_multiply", 2): Op.MULTIPLY,
    ("_divide", 2): Op.DIVIDE,
    ("_less", 2): Op.LESS,
    ("_at_most", 2): Op.AT_MOST,
    ("_equal", 2): Op.EQUAL,
    ("fmod", 2): Op.REMAINDER,
    ("pow", 2): Op.POWER,
    ("if", 3): Op.SELECT,
    ("floor", 1): Op.FLOOR,
    ("log", 1): Op.LOG,
    ("sin", 1): Op.SINE,
    ("atan2", 2): Op.ARCTANGENT,
    ("random", 0): Op.DRAW,
}

# The other functions are written in the notation itself, which keeps the compiled machine small.
_FORMULAS = {
    ("_negative", 1): "0 - a",
    ("_not", 1): "a == 0",
    ("_and", 2): "if(a, b, 0) != 0",
    ("_or", 2): "if(a, a, b) != 0",
    ("_unequal", 2): "1 - (a == b)",
    ("_more", 2): "b < a",
    ("_at_least", 2): "b <= a",
    ("min", 2): "if(b < a, b, a)",
    ("max", 2): "if(a < b, b, a)",
    ("clamp", 3): "min(max(a, b), c)",
    ("mix", 3): "a + (b - a) * c",
    ("abs", 1): "max(a, -a)",
    ("fabs", 1): "abs(a)",
    ("sign", 1): "(a > 0) - (a < 0)",
    ("ceil", 1): "-floor(-a)",
    ("round", 1): "floor(a + 0.5)",
    ("trunc", 1): "a - a % 1",
    ("int", 1): "trunc(a)",
    ("sqrt", 1): "a ^ 0.5",
    ("exp", 1): f"{math.e} ^ a",
    ("cos", 1): "sin(a + 90)",
    ("tan", 1): "sin(a) / cos(a)",
    ("atan", 1): "atan2(a, 1)",
    ("asin", 1): "atan2(a, sqrt(1 - a * a))",
    ("acos", 1): "90 - asin(a)",
    ("rand", 0): "random()",
    ("ran", 1): "a * random()",
    ("uniform", 2): "mix(a, b, random())",
    ("nran", 2): "a + b * sqrt(-2 * log(1 - random())) * sin(360 * random())",
    ("gauss", 2): "nran(a, b)",
}


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    body: Span


@dataclass
class Program:
    """The instructions and registers of one grammar, as they are being written."""

    code: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    registers: list[float] = field(default_factory=list)
    macros: dict[str, Macro] = field(default_factory=dict)
    constants: dict[str, int] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)  # the constants and macros that were used
    draws: int = 0  # random numbers so far in the rule at hand
    terms: int = 0

    def register(self, value: float = 0.0) -> int:
        self.registers.append(value)
        return len(self.registers) - 1

    def emit(self, operation: Op, operands: list[int]) -> int:
        if operation is Op.DRAW:
            self.draws += 1
            operands = [self.register(self.draws)]
        a, b, c = [*operands, 0, 0][:3]
        self.code.append((int(operation), self.register(), a, b, c))
        return len(self.registers) - 1

    def expression(self, span: Span, scope: Scope) -> int:
        """Compile one expression. Returns the register that will hold its value."""
        return _Parser(self, span, scope, 0).whole()

    def expressions(self, span: Span, scope: Scope) -> list[int]:
        """Compile expressions that stand between commas."""
        parser = _Parser(self, span, scope, 0)
        return parser.parse_list("")


class _Parser:
    """Precedence climbing. An empty token is the end of the span."""

    def __init__(self, program: Program, span: Span, scope: Scope, depth: int) -> None:
        self.program, self.span, self.scope, self.depth = program, span, scope, depth
        self.token, self.kind, self.at, self.next = "", "", span.start, span.start
        self.advance()

    def advance(self) -> None:
        found = _TOKEN.match(self.span.whole, self.next, self.span.end)
        if found is None:
            self.token, self.kind, self.at = "", "", self.span.end
        else:
            self.kind = str(found.lastgroup)
            self.token, self.at, self.next = found[self.kind], found.start(self.kind), found.end()

    def expect(self, token: str) -> None:
        if self.token != token:
            wanted = repr(token) if token else "an operator or the end of the expression"
            raise self.unexpected(wanted)
        self.advance()

    def unexpected(self, wanted: str) -> Exception:
        found = f"found {self.token!r:.30}" if self.token else "the expression ends"
        return self.span.error(f"expected {wanted}, but {found}", self.at)

    def whole(self) -> int:
        value = self.parse_above(0)
        self.expect("")
        return value

    def parse_list(self, closing: str) -> list[int]:
        values = [] if self.token == closing else [self.parse_above(0)]
        while self.token == ",":
            self.advance()
            values.append(self.parse_above(0))
        self.expect(closing)
        return values

    def parse_above(self, precedence: int) -> int:
        """An expression of the operators that bind more strongly than `precedence`."""
        self.depth += 1
        self.program.terms += 1
        if self.span.file and self.depth > DEEPEST_EXPRESSION:
            cause = f"expressions and macros nest deeper than the limit of {DEEPEST_EXPRESSION}"
            raise self.span.error(cause, self.at)
        if self.span.file and self.program.terms > MOST_TERMS:
            raise self.span.error(f"the grammar is over the limit of {MOST_TERMS:,} terms", self.at)
        value, compared = self.operand(), None
        while self.token in _INFIX and _INFIX[self.token][0] > precedence:
            (strength, function), at = _INFIX[self.token], self.at
            self.advance()
            right = self.parse_above(_SIGN - 1 if strength == _POWER else strength)
            if strength == _COMPARISON and compared is not None:  # 0 < x < 1, as in mathematics
                value = self.call("_and", [value, self.call(function, [compared, right], at)], at)
            else:
                value = self.call(function, [value, right], at)
            compared = right if strength == _COMPARISON else None
        self.depth -= 1
        return value

    def operand(self) -> int:
        token, kind, at = self.token, self.kind, self.at
        if kind not in ("number", "name") and token not in ("(", "+", *_PREFIX):
            raise self.unexpected("a number, a name or '('")
        self.advance()
        if kind == "number":
            return self.program.register(float(token))
        if token == "+":
            return self.parse_above(_SIGN)
        if token in _PREFIX:
            strength, function = _PREFIX[token]
            return self.call(function, [self.parse_above(strength)], at)
        if token == "(":
            value = self.parse_above(0)
            self.expect(")")
            return value
        if self.token == "(":
            self.advance()
            return self.call(token, self.parse_list(")"), at)
        return self.resolve_name(token, at)

    def resolve_name(self, name: str, at: int) -> int:
        program = self.program
        if name in self.scope:
            return self.scope[name]
        program.read.add(name)
        if name in program.macros and program.macros[name].parameters is None:
            return _Parser(program, program.macros[name].body, self.scope, self.depth).whole()
        if name in program.constants:
            return program.constants[name]
        close = difflib.get_close_matches(name[:40], [*self.scope, *program.constants][:200], n=1)
        hint = (
            f"did you mean {close[0]!r}?" if close else f"give it a value with #define {name:.30}"
        )
        raise self.span.error(f"unknown name {name!r:.30}; {hint}", at)

    def call(self, name: str, arguments: list[int], at: int) -> int:
        program, signature = self.program, (name, len(arguments))
        macro = program.macros.get(name) if self.span.file else None
        if macro and macro.parameters is not None and len(macro.parameters) == len(arguments):
            scope = {**self.scope, **dict(zip(macro.parameters, arguments, strict=True))}
            return _Parser(program, macro.body, scope, self.depth).whole()
        if signature in _PRIMITIVES:
            return program.emit(_PRIMITIVES[signature], arguments)
        if signature in _FORMULAS:
            formula = _FORMULAS[signature]
            scope = dict(zip("abc", arguments, strict=False))
            return _Parser(program, Span("", formula, 0, len(formula)), scope, 0).whole()
        counts = [count for known, count in (*_PRIMITIVES, *_FORMULAS) if known == name]
        if macro and macro.parameters is not None:
            counts = [len(macro.parameters)]
        if counts:
            raise self.span.error(f"{name} takes {counts[0]} numbers, not {len(arguments)}", at)
        raise self.span.error(f"unknown function {name!r:.30}", at)
