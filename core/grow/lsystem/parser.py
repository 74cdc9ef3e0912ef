"""From a grammar's text to its tables."""

from __future__ import annotations

import math
import re
import zlib
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import flags, floats, ints
from ...base.attachments import Text
from .alphabet import HOUDINI, STANDARD, Command, meaning
from .expressions import Program
from .grammar import FIXED_NAMES, PATTERN, RULE, START, SUCCESSOR, Grammar, Tables
from .machine import Op
from .outline import AMBIGUOUS_NAMES, PRODUCTION, Outline, RuleText, outline_of, setting_named
from .source import NAME, Span
from .words import Lexicon, Module, check_brackets

ITERATION = "iteration"

_NUMBER = r"[0-9]*\.?[0-9]+(?:/[0-9]+)?"
# The book prints a probability over the arrow. Typed, it lands before, inside or after it.
_WEIGHT_BEFORE = re.compile(rf"(?:-*\(\s*({_NUMBER})\s*\)|(?:\s|-+)([0-9]*\.[0-9]+))$")
_WEIGHT_AFTER = re.compile(rf"\(\s*({_NUMBER})\s*\)|([0-9]*\.[0-9]+)")
_BLOCK = re.compile(r"\{([^{}]*)\}")
_LOCAL = re.compile(rf"({NAME})\s*=(?!=)")


class _Parts(NamedTuple):
    """left < predecessor > right : condition --> successor : weight"""

    left: Span | None
    predecessor: Span
    right: Span | None
    condition: Span | None
    successor: Span
    weight: Span | None


class _Rule(NamedTuple):
    section: int
    symbol: int
    arity: int
    unconditional: bool
    text: Span
    fields: dict[str, int]


@lru_cache(maxsize=16)
def parse(text: Text, inputs: tuple[str, ...] = ()) -> Grammar:
    """`inputs` are the names whose values the caller will supply."""
    return _Compiler(outline_of(text), inputs).grammar(text.name)


def _parts(rule: RuleText) -> _Parts:
    head, condition = rule.head.split(":")
    successor, weight = rule.tail.split(":")
    before = _WEIGHT_BEFORE.search(head.whole, max(head.start + 1, head.end - 30), head.end)
    after = successor.match(_WEIGHT_AFTER)
    # In `A(0) -> B` the number is a mistaken parameter, not a probability.
    before = before if before and not re.fullmatch(r"\(\s*\d+\s*\)", before[0]) else None
    if weight is None and (found := before or after):
        weight = head.cut(*found.span(found.lastindex or 0))
        if found is before:
            head = head.cut(end=found.start())
        else:
            successor = successor.cut(found.end())
    first, second = head.split("<")
    left, rest = (None, first) if second is None else (first, second)
    predecessor, right = rest.split(">")
    if re.fullmatch(r"(['\"])\w+\1", predecessor.text):
        predecessor = predecessor.cut(predecessor.start + 1, predecessor.end - 1)
    return _Parts(left, predecessor, right, condition, successor, weight)


class _Compiler:
    def __init__(self, outline: Outline, inputs: tuple[str, ...]) -> None:
        self.outline = outline
        self.program = program = Program(macros=outline.macros)
        self.one = program.register(1)
        self.inputs = {name: program.register() for name in (ITERATION, *inputs)}
        program.constants.update(self.inputs, pi=program.register(math.pi))
        if outline.houdini:
            program.constants["t"] = self.inputs[ITERATION]
        self.parts = [_parts(rule) for rule in outline.rules]
        self.alphabet = HOUDINI if outline.houdini else STANDARD
        self.lexicon = Lexicon(self._declared(), self.alphabet, outline.macros)
        self.symbols = {name: symbol for symbol, name in enumerate(FIXED_NAMES)}
        self.patterns: list[tuple[int, int, int]] = []
        self.successors: list[tuple[int, int, int, int]] = []
        self.arguments: list[int] = []
        self.settings: dict[str, tuple[Span, list[int]]] = {}
        self.step_dependent = False

    def grammar(self, name: str) -> Grammar:
        program = self.program
        rules = [self._axiom()]
        rules += map(self._rule, self.outline.rules, self.parts)
        self._settle_unread_constants()
        # A catch-all goes last wherever it was written: in the book, contexts take precedence.
        rules.sort(key=lambda rule: (rule.section, rule.symbol, rule.unconditional))
        self._check_reachable(rules)
        stochastic = Counter(rule[:3] for rule in rules if rule.fields["weight"] >= 0)
        table = np.zeros(len(rules), RULE)
        for column in rules[0].fields:
            table[column] = [rule.fields[column] for rule in rules]
        table["least_total"] = [self.outline.houdini or stochastic[rule[:3]] == 1 for rule in rules]
        ignored = self._ignored()
        count = len(self.symbols)
        order = [rule.section * count + rule.symbol for rule in rules]
        meanings = [meaning(symbol, self.alphabet) for symbol in self.symbols]
        return Grammar(
            name=name,
            tables=Tables(
                rules=table,
                patterns=np.array(self.patterns, PATTERN),
                successors=np.array(self.successors, SUCCESSOR),
                arguments=ints(self.arguments),
                code=ints(program.code).reshape(-1, 5),
                ignored=flags(ignored),
            ),
            rule_start=ints(
                np.searchsorted(order, count * np.arange(3)[:, None] + np.arange(count + 1))
            ),
            rule_text=tuple(rule.text for rule in rules),
            names=tuple(self.symbols),
            command=ints([command for command, _ in meanings]),
            factor=floats([factor for _, factor in meanings]),
            registers=floats(program.registers),
            inputs=self.inputs,
            settings=self.settings,
            random=bool(stochastic) or any(row[0] == Op.DRAW for row in program.code),
            step_dependent=self.step_dependent or bool({ITERATION, "t"} & program.read),
            houdini=self.outline.houdini,
        )

    def _declared(self) -> set[str]:
        """Having a rule declares a name. Two capitals, as in `AB`, stay two modules."""
        declared = set(self.outline.declared)
        for parts in self.parts:
            name = parts.predecessor.text.partition("(")[0].strip()
            if re.fullmatch(rf"\d|(?![A-Z]{{2}}$){NAME}", name):
                declared.add(name)
            for context in filter(None, (parts.left, parts.right)):
                declared.update(re.findall(r"\bF[abrl]\b|\d", re.sub(r"\(.*\)", "", context.text)))
        return declared

    def _symbol(self, module: Module) -> int:
        return self.symbols.setdefault(module.name, len(self.symbols))

    def _axiom(self) -> _Rule:
        """Constants and settings are computed as the local variables of the rule for START."""
        program, outline = self.program, self.outline
        assert outline.axiom is not None
        for name, (statement, value) in outline.values.items():
            program.constants[name] = program.expression(value, {})
            if (setting := setting_named(name)) and name.lower() not in AMBIGUOUS_NAMES:
                self._set(setting, statement, [program.constants[name]])
        for name, (parameters, body) in outline.macros.items():
            setting = setting_named(name)
            plain = parameters is None and re.fullmatch(r"[\d.]+", body.text)
            unset = setting not in self.settings and name.lower() not in AMBIGUOUS_NAMES
            if setting in ("steps", "angle") and plain and unset:
                self._set(setting, body, [program.expression(body, {})])
        if (vector := outline.lists.get("tropism")) is not None:
            numbers = re.findall(r"[-+]?[0-9]*\.?[0-9]+", vector.text)
            if len(numbers) != 3 or re.search(r"[^-+0-9.,()\s]", vector.text):
                raise vector.error("tropism takes three numbers, as in 'tropism: 0, -1, 0'")
            self._set("tropism", vector, [program.register(float(n)) for n in numbers])
        self.patterns.append((START, 0, 0))
        fields = dict.fromkeys(["pattern", "lefts", "rights", "test", "body", "make"], 0)
        fields |= {"condition": self.one, "weight": -1, **self._successor(outline.axiom, {})}
        return _Rule(PRODUCTION, START, 0, True, outline.axiom, fields)

    def _set(self, setting: str, statement: Span, registers: list[int]) -> None:
        if setting in self.settings:
            raise statement.error(
                f"{setting} is already set, on line {self.settings[setting][0].line}"
            )
        self.settings[setting] = (statement, registers)

    def _settle_unread_constants(self) -> None:
        for name, (statement, _) in self.outline.values.items():
            ambiguous = name.lower() in AMBIGUOUS_NAMES
            if name in self.program.read or (setting_named(name) and not ambiguous):
                continue
            if not (setting := AMBIGUOUS_NAMES.get(name.lower())):
                cause = f"{name:.30} is never used, and is no setting such as angle or iterations"
                raise statement.error(cause)
            self._set(setting, statement, [self.program.constants[name]])

    def _rule(self, text: RuleText, parts: _Parts) -> _Rule:
        program, read = self.program, self.lexicon.modules
        program.draws = 0
        predecessor = read(parts.predecessor)
        if len(predecessor) != 1:
            cause = "a rule rewrites exactly one module; declare a longer name with 'module NAME'"
            raise parts.predecessor.error(cause)
        left = read(parts.left)[::-1] if parts.left else []
        right = read(parts.right) if parts.right else []
        for module in predecessor + left:
            if module.name in ("[", "]", "%"):
                raise module.at.error(f"{module.name!r} cannot be rewritten or be a left context")
        check_brackets(right)
        scope: dict[str, int] = {}
        fields = {"pattern": len(self.patterns), "lefts": len(left), "rights": len(right)}
        for module in predecessor + left + right:
            self._pattern(module, scope)

        fields["test"] = len(program.code)
        condition = self._locals(parts.condition, scope) if parts.condition else None
        test = condition.split("{")[0] if condition else None
        tested = test is not None and test.text not in ("", "*")
        fields["condition"] = program.expression(test, scope) if test and tested else self.one
        fields["body"] = len(program.code)
        self.step_dependent |= program.draws > 0 or parts.weight is not None
        rest = condition and test is not None and self._locals(condition.cut(test.end), scope)
        if rest:
            raise rest.error("expected '{ name = value; }' or the arrow")
        fields["weight"] = -1 if parts.weight is None else program.expression(parts.weight, scope)
        fields["make"] = len(program.code)
        fields |= self._successor(parts.successor, scope)
        symbol, arity, _ = self.patterns[fields["pattern"]]
        unconditional = not (tested or left or right) and parts.weight is None
        return _Rule(text.section, symbol, arity, unconditional, text.whole, fields)

    def _pattern(self, module: Module, scope: dict[str, int]) -> None:
        names = module.arguments.text.split(",") if module.arguments else []
        self.patterns.append((self._symbol(module), len(names), len(self.program.registers)))
        for name in map(str.strip, names):
            if not re.fullmatch(NAME, name):
                raise module.at.error(
                    f"a parameter before the arrow must be a name, not {name!r:.30}; "
                    "test its value in a condition, as in 'A(x) : x == 0 -> B'"
                )
            if name in scope:
                raise module.at.error(f"the parameter {name:.30} is named twice")
            scope[name] = self.program.register()

    def _locals(self, span: Span, scope: dict[str, int]) -> Span:
        """Compile a leading `{ name = value; ... }`, and return what follows it."""
        if not (block := span.match(_BLOCK)):
            return span
        rest: Span | None = span.cut(*block.span(1))
        while rest:
            statement, rest = rest.split(";")
            if not (found := statement.match(_LOCAL)):
                raise statement.error("expected 'name = value'")
            scope[found[1]] = self.program.expression(statement.cut(found.end()), scope)
        return span.cut(block.end())

    def _successor(self, span: Span, scope: dict[str, int]) -> dict[str, int]:
        modules = self.lexicon.modules(span)
        check_brackets(modules)
        first = len(self.successors)
        seen: Counter[str] = Counter()
        for module in modules:
            values = self.program.expressions(module.arguments, scope) if module.arguments else []
            turning = (Command.TURN, Command.PITCH, Command.ROLL)
            if len(values) > 1 and meaning(module.name, self.alphabet)[0] in turning:
                raise module.at.error("a turn takes one angle; write decimals with a point")
            # Keyed by name, so that adding a turn to a rule does not reseed the buds beside it.
            seen[module.name] += 1
            salt = zlib.crc32(f"{module.name} {seen[module.name]}".encode()) >> 1
            self.successors.append((self._symbol(module), len(values), len(self.arguments), salt))
            self.arguments += values
        last = len(self.successors)
        return {"end": len(self.program.code), "successor": first, "successor_end": last}

    def _ignored(self) -> list[bool]:
        lists = self.outline.lists
        if "ignore" in lists and "consider" in lists:
            raise lists["consider"].error("use either ignore or consider, not both")
        listed = lists.get("consider", lists.get("ignore"))
        names = set(self.lexicon.pattern.findall(listed.text)) if listed else set()
        considering = "consider" in lists
        return [(name in names) != considering and name not in FIXED_NAMES for name in self.symbols]

    def _check_case(self, rule: _Rule, name: str, uses: int) -> None:
        """For a rule whose module is also written in the other case, where it has no rule."""
        arrow, axiom = rule.text.arrow(), self.outline.axiom
        is_only_axiom = uses == 1 and axiom is not None and axiom.text == name
        if not uses or (is_only_axiom and arrow and arrow[0] == "="):
            raise rule.text.error(
                f"this rule is for {name}, but the grammar writes {name.swapcase()}; "
                "case matters here, unlike in Fractint"
            )

    def _check_reachable(self, rules: list[_Rule]) -> None:
        """A rule that can never apply is a mistake, and would silently give another plant."""
        written: dict[int, set[int]] = {}
        for symbol, arity, _, _ in self.successors:
            written.setdefault(symbol, set()).add(arity)
        names = list(self.symbols)
        handled = {(rule.symbol, rule.arity) for rule in rules}
        catch_all: dict[tuple[int, int, int], _Rule] = {}
        uses, rewritten = Counter(each[0] for each in self.successors), {s for s, _ in handled}
        for rule in rules:
            twin = self.symbols.get(names[rule.symbol].swapcase(), rule.symbol)
            if twin in uses and twin not in rewritten:
                self._check_case(rule, names[rule.symbol], uses[rule.symbol])
            arities = written.get(rule.symbol, set())
            stray = [arity for arity in arities if (rule.symbol, arity) not in handled]
            if stray and rule.arity not in arities:
                raise rule.text.error(
                    f"this rule never applies: it takes {rule.arity} parameters, "
                    f"but {names[rule.symbol]} is written with {min(stray)}"
                )
            earlier = catch_all.setdefault(rule[:3], rule) if rule.unconditional else rule
            if earlier is not rule:
                raise rule.text.error(
                    f"this rule never applies, because the one on line {earlier.text.line} always "
                    "does; to choose at random, end each with a weight such as ': 0.5'"
                )
