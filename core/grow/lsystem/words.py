"""Reading a string of modules, such as `F(2)[+A(x/2)]`, into names and argument lists."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .alphabet import Meaning
from .expressions import DEEPEST_EXPRESSION, Macro
from .source import NAME, Span

MOST_WRITTEN_MODULES = 50_000  # after macros are expanded

_WORD = re.compile(NAME)
_SPELLED_OUT = re.compile(r"[A-Z]?[a-z]{3,}")
_L_PY = {"SB": "[", "EB": "]", "Up": "^"}  # Longer names are refused as unknown words.
_OPENING = re.compile(r"\s*\(")
_PARENTHESIS = re.compile(r"[()]")


class Module(NamedTuple):
    name: str
    at: Span
    arguments: Span | None  # between the parentheses


class Lexicon:
    """The names of one grammar. A name is one character, unless it is declared or has a rule."""

    def __init__(
        self, declared: set[str], alphabet: dict[str, Meaning], macros: Mapping[str, Macro]
    ) -> None:
        self.declared, self.alphabet = declared, alphabet
        # A macro that holds a number is never meant as a module, even if it shares a letter.
        self.macros = {
            name: macro.body
            for name, macro in macros.items()
            if macro.parameters is None and name not in declared and name not in alphabet
            if not re.match(r"[-+]?[\d.(]", macro.body.text)
        }
        built_in = {name for name in alphabet if name[0] == "@" or name.lower() == "leaf"}
        long = sorted((n for n in declared | built_in if len(n) > 1), key=len, reverse=True)
        surface = "" if '"' in alphabet else r"~[^\W\d]|"
        self.pattern = re.compile(rf"\s*({'|'.join(map(re.escape, long))}|{surface}\S)")
        self.written = 0

    def modules(self, span: Span) -> list[Module]:
        text = span.text
        if len(text) > 2 and text[0] == text[-1] == '"':
            span = span.cut(span.start + 1, span.end - 1)
        return [] if text in ("*", "ε", "ϵ", "∅") else list(self._read(span, 0))

    def _read(self, span: Span, depth: int) -> Iterator[Module]:
        if depth > DEEPEST_EXPRESSION:
            raise span.error(f"macros nest deeper than the limit of {DEEPEST_EXPRESSION}")
        position, word_end = span.start, span.start
        while found := self.pattern.match(span.whole, position, span.end):
            name, start, position = found[1], found.start(1), found.end()
            self.written += 1
            if self.written > MOST_WRITTEN_MODULES:
                cause = f"the rules are over the limit of {MOST_WRITTEN_MODULES:,} modules"
                raise span.error(cause, start)
            if start >= word_end and (word := _WORD.match(span.whole, start, span.end)):
                word_end = word.end()
                if word[0] in self.macros:
                    yield from self._read(self.macros[word[0]], depth + 1)
                    position = word_end
                    continue
                if word[0] in _L_PY and self.declared.isdisjoint([word[0], *word[0]]):
                    cause = f"{word[0]} is L-Py's name for {_L_PY[word[0]]}; write that"
                    raise span.error(cause, start)
            at = Span(span.file, span.whole, start, position)
            self._check(name, at, span)
            arguments = None
            if opening := _OPENING.match(span.whole, position, span.end):
                position = _closing(span, opening.end() - 1)
                arguments = span.cut(opening.end(), position - 1)
            yield Module(name, at, arguments)

    def _check(self, name: str, at: Span, span: Span) -> None:
        """Refuse what would otherwise pass as modules that do nothing."""
        if len(name) == 1 and (word := _SPELLED_OUT.match(span.whole, at.start, at.start + 30)):
            spelled = word[0][: span.end - at.start]
            if len(set(spelled) - self.declared - set(self.alphabet)) > 1:
                raise at.error(f"unknown module {spelled!r}; declare it with 'module {spelled}'")
        if name in self.alphabet or name in self.declared or name.isalpha() or name[0] == "~":
            return
        if name.isdigit():
            raise at.error("a number must stand in parentheses after its module, as in F(2)")
        if name == "@":
            raise at.error(f"the turtle has no command {span.cut(at.start).text[:3]!r}")
        if name in "()":
            raise at.error(f"this {name!r} belongs to no module")
        raise at.error(f"{name!r} is not a module")


def _closing(span: Span, opening: int) -> int:
    """The offset just after the parenthesis that closes the one at `opening`."""
    depth = 0
    for found in _PARENTHESIS.finditer(span.whole, opening, span.end):
        depth += 1 if found[0] == "(" else -1
        if depth == 0:
            return found.end()
    raise span.error("this '(' is never closed", opening)


def check_brackets(modules: list[Module]) -> None:
    """Balanced successors keep every derived word balanced, which the kernels rely on."""
    opened = []
    for module in modules:
        if module.name == "[":
            opened.append(module.at)
        elif module.name == "]":
            if not opened:
                raise module.at.error("this ']' closes no '['")
            opened.pop()
    if opened:
        raise opened[-1].error("this '[' is never closed")
