"""Sorting a grammar's statements into settings, constants, macros, the axiom and rules.

The book, cpfg, L-Py, Houdini and encyclopaedias each head a grammar in their own way. All their
usual forms are taken; a line that fits none is an error, never skipped.
"""

from __future__ import annotations

import re
from collections import ChainMap
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...base.attachments import Text
from ...base.errors import PlantSimError
from .expressions import Macro
from .source import NAME, Span, statements

PRODUCTION, DECOMPOSITION, INTERPRETATION = range(3)

_SPELLINGS = {
    "axiom": "axiom, ω, omega, w, start, premise, initiator",
    "steps": "n, iterations, generations, derivation length, steps, depth, order, maxgen",
    "angle": "angle, δ, delta, angle increment, turn angle",
    "angle factor": "angle factor",
    "step": "step, step size, step length, length",
    "tropism": "tropism, tropism direction",
    "elasticity": "elasticity, susceptibility",
    "depth": "maximum depth",
    "ignore": "ignore, context ignore",
    "consider": "consider",
    "module": "module, modules, variables, constants, alphabet",
    "remark": "lsystem, seed, name, title",
}
SETTINGS = {word: setting for setting, words in _SPELLINGS.items() for word in words.split(", ")}
# These are also common variable names, so they are settings only if no expression reads them.
AMBIGUOUS_NAMES = {
    **dict.fromkeys(["d", "length", "step"], "step"),
    **dict.fromkeys(["a", "α", "θ", "theta"], "angle"),
    **dict.fromkeys(["depth", "order"], "steps"),
    "e": "elasticity",
    "w": None,
}

_SECTIONS = {
    **dict.fromkeys(["production", "productions", "rules", "endlsystem"], PRODUCTION),
    "decomposition": DECOMPOSITION,
    **dict.fromkeys(["homomorphism", "interpretation"], INTERPRETATION),
}
_HEADER = re.compile(
    "#?({})(?:\\s*(?::=|[:=]|-*>|→)|\\s+|$)".format(
        "|".join(word.replace(" ", "[ _]?") for word in sorted(SETTINGS, key=len, reverse=True))
    ),
    flags=re.IGNORECASE,
)
_DEFINE = re.compile(rf"#\s*define\s+({NAME})(?:\(([^()]*)\))?\s*=?", flags=re.IGNORECASE)
_ASSIGNMENT = re.compile(rf"({NAME})\s*=(?![=>])")
_CPFG_BLOCK = re.compile(r"(Start|End|StartEach|EndEach)\s*:\s*\{[^}]*(?:;|=|$)")
_PYTHON = re.compile(
    r"^[^\S\n]*(?:import|from|def|class|for|while|elif|nproduce|if(?=.*:$))\s", re.M
)


class RuleText(NamedTuple):
    section: int
    whole: Span
    head: Span
    tail: Span


@dataclass
class Outline:
    axiom: Span | None = None
    values: dict[str, tuple[Span, Span]] = field(default_factory=dict)  # statement and value
    lists: dict[str, Span] = field(default_factory=dict)  # "ignore", "consider" and "tropism"
    macros: dict[str, Macro] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)
    rules: list[RuleText] = field(default_factory=list)
    houdini: bool = False


def outline_of(grammar: Text) -> Outline:
    outline, section = Outline(), PRODUCTION
    for statement in statements(grammar):
        title = statement.text.rstrip(": ").lower()
        if title in _SECTIONS:
            section = _SECTIONS[title]
        elif statement.match(_DEFINE):
            _add_macro(outline, statement)
        elif block := statement.match(_CPFG_BLOCK):
            raise statement.error(f"cpfg's {block[1]}: is not supported; use constants or #define")
        elif python := _PYTHON.search(statement.text):
            cause = "Python is not run; write a rule as 'A(x) : condition --> successor'"
            raise statement.cut(statement.start + python.start()).error(cause)
        elif not _add_setting(outline, statement) and not _add_constant(outline, statement):
            _add_rule(outline, statement, section)
    if outline.axiom is None:
        raise PlantSimError(f"{grammar.name} has no axiom; start it with a line like 'axiom: F'")
    words = [outline.axiom.text, *(rule.tail.text for rule in outline.rules)]
    outline.houdini |= any('"' in re.sub(r'^"(.*)"$', r"\1", word) for word in words)
    return outline


def setting_named(name: str) -> str | None:
    squeezed = re.sub("[ _]", "", name.lower())
    return next((s for word, s in SETTINGS.items() if word.replace(" ", "") == squeezed), None)


def _add_macro(outline: Outline, statement: Span) -> None:
    found = statement.match(_DEFINE)
    assert found is not None
    name, body = found[1], statement.cut(found.end())
    if name in outline.macros or name in outline.values:
        raise statement.error(f"{name:.30} is defined twice")
    if not body:
        raise statement.error(f"{name:.30} is given no value")
    parameters = None if found[2] is None else tuple(re.findall(NAME, found[2]))
    outline.macros[name] = Macro(parameters, body)


def _add_setting(outline: Outline, statement: Span) -> bool:
    if found := statement.match(re.compile(r"T\s*[:=](?=[-+\d\s.(]+,)")):
        outline.lists["tropism"] = statement.cut(found.end())
        return True
    if not (found := statement.match(_HEADER)):
        return False
    word, value = found[1], statement.cut(found.end())
    setting = setting_named(word)
    # Many of these words also make good module names: `w -> F`, `n = F[+n]`, `step : x > 1 -> F`.
    arrow = found[0].endswith((">", "→"))
    if setting not in ("ignore", "consider") and value.arrow():
        return False
    if len(word) == 1 and word not in "ωδ":
        fits = re.match(r"\d", value.text) if setting == "steps" else ":" in found[0]
        if arrow or not fits:
            return False
    if setting == "axiom":
        if outline.axiom is not None:
            if arrow:
                return False
            raise statement.error(f"there is already an axiom, on line {outline.axiom.line}")
        outline.axiom = value
        outline.houdini = word.lower() == "premise"
    elif arrow:
        return False
    elif setting == "module":
        outline.declared.update(re.findall(r"\w+", re.sub(r"\([^()]*\)", "", value.text)))
    elif setting in ("ignore", "consider", "tropism"):
        if setting in outline.lists:
            raise statement.error(f"{setting} is set twice")
        outline.lists[setting] = value
    elif setting != "remark":
        _add_value(outline, word, statement, value)
    return True


def _add_constant(outline: Outline, statement: Span) -> bool:
    """`r = 0.9` is a constant and `A = FB` a rule: a constant's value is made of numbers."""
    found = statement.match(_ASSIGNMENT)
    if not found or (value := statement.cut(found.end())).arrow():
        return False
    known = ChainMap[str, Any](outline.values, outline.macros)
    names = set(re.findall(rf"(?<![\w.])({NAME})\b(?!\s*\()", value.text))
    calls = re.findall(rf"\b({NAME})\s*\(", value.text)
    functions_only = all(name in known or (len(name) > 1 and name.islower()) for name in calls)
    worded = all(name in known or (len(name) > 1 and name.islower()) for name in names)
    uses_constant = any(name in known for name in names)
    numeric = re.search(r"\d|\(\)", value.text) or uses_constant or len(found[1]) > 2
    if not (functions_only and worded and numeric) or re.search(r"[\[\]]", value.text):
        return False
    _add_value(outline, found[1], statement, value)
    return True


def _add_value(outline: Outline, name: str, statement: Span, value: Span) -> None:
    if name in outline.values or name in outline.macros:
        raise statement.error(f"{name:.30} is set twice")
    outline.values[name] = (statement, value)


def _add_rule(outline: Outline, statement: Span, section: int) -> None:
    if arrow := statement.arrow():
        outline.rules.append(RuleText(section, statement, *statement.around(arrow)))
    elif statement.text.startswith("#") and statement.text[1:2].isalpha():
        raise statement.error(f"{statement.text.split()[0]:.30} is not supported; only #define is")
    elif ":" in statement.text:
        raise statement.error("this is neither a known setting nor a rule with an arrow (->)")
    elif outline.axiom is None:
        outline.axiom = statement
    else:
        raise statement.error(
            "this line has no arrow (->); indent it to continue the line above, "
            "or start it with # to make it a comment"
        )
