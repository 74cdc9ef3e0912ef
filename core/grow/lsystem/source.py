"""A grammar's text, cut into statements that keep their position in it.

Splitting on newlines and comment marks is not enough, because the notation reuses its
punctuation: `//` also rolls twice, `#` also widens, `,` and `;` also change colour. So comments are
blanked in place and statements stay spans of the whole text, and every error has its column.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...base.attachments import Text
from ...base.errors import PlantSimError

MOST_CHARACTERS = 50_000

NAME = r"[^\W\d]\w*"
ARROW = re.compile(r"(?<!-)-+>|-?[→⟶⇒↦]|(?<!=)=+>|::?=|:\s*produce\b")
EQUALS = re.compile(r"(?<![<>=!])=(?!=)")
LABEL = re.compile(
    r"(?:[pr]_?\d+|(?:rule|production)s? ?\d*)\s*[:=](?!=)|\d+[.)]\s", flags=re.IGNORECASE
)

# What typesetting makes of the notation. One character for one, so that columns hold.
_TYPESET = str.maketrans(
    "−–—‐‑∧ˆ∗×·⋅’‘′“”″∼˜∣◦º₀₁₂₃₄₅₆₇₈₉\ufeff\u200b",
    "-----^^****'''\"\"\"~~|°°0123456789  ",
)
_COMMENT_LINE = re.compile(
    r"^[^\S\n]*(?://(?![/\[(])|///+ |#(?![^\S\n]*(?:define|ignore:|consider:)|ignore|consider"
    r"|include|if|else|endif|undef|\())[^\n]*|/\*.*?(?:\*/|\Z)",
    flags=re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_COMMENT_MARK = re.compile(r"(?<!/)//(?![/(])|#(?!\()")
# A mark between modules, with no space on either side and no word after it.
_GLUED = re.compile(r"[^\s\d](?://|#)(?![\s\d])(?!.*[a-z]{3}).*")
_NAMED = re.compile(
    r"^[^\S\n]*(?:(?:module|variables|constants|alphabet)\b([^\n#]*)"
    r"|(?:[pr]\d+ ?:|#define)?[^\S\n]?(\w+))|<[^\S\n]?(\w+)",
    flags=re.MULTILINE,
)
_ARROW_FIRST = re.compile(r"(?:-{1,2}>|→)(?!.*(?:->|→))")
_NEXT_STATEMENT = re.compile(r"[,;]|\s(?=(?:δ|delta|angle|n)\s?=[^=])")


@dataclass(frozen=True)
class Span:
    """A stretch of a grammar's text."""

    file: str
    whole: str
    start: int
    end: int

    def __bool__(self) -> bool:
        return self.end > self.start

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]

    @property
    def line(self) -> int:
        return self.whole.count("\n", 0, self.start) + 1

    def cut(self, start: int | None = None, end: int | None = None) -> Span:
        """The part between two offsets in the whole text, without its outer white space."""
        start, end = self.start if start is None else start, self.end if end is None else end
        while start < end and self.whole[start].isspace():
            start += 1
        while start < end and self.whole[end - 1].isspace():
            end -= 1
        return Span(self.file, self.whole, start, end)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.whole, self.start, self.end)

    def outer(self, pattern: re.Pattern[str], pairs: str = "(){}") -> Iterator[re.Match[str]]:
        """Matches that lie outside parentheses and braces."""
        depth, seen = 0, self.start
        for found in pattern.finditer(self.whole, self.start, self.end):
            between = self.whole[seen : found.start()]
            depth += sum(map(between.count, pairs[::2])) - sum(map(between.count, pairs[1::2]))
            seen = found.start()
            if depth <= 0:
                yield found

    def around(self, found: re.Match[str]) -> tuple[Span, Span]:
        return self.cut(end=found.start()), self.cut(found.end())

    def split(self, mark: str) -> tuple[Span, Span | None]:
        """What stands before and after the first `mark` outside parentheses."""
        found = next(self.outer(re.compile(re.escape(mark)), "()"), None)
        return self.around(found) if found else (self, None)

    def arrow(self) -> re.Match[str] | None:
        """A rule's arrow. The last one, since contexts and conditions may hold look-alikes."""
        found = list(self.outer(ARROW, "()")) or list(self.outer(EQUALS))
        return found[-1] if found else None

    def error(self, cause: str, at: int | None = None) -> PlantSimError:
        here = self if at is None else replace(self, start=at)
        column = here.start - self.whole.rfind("\n", 0, here.start)
        return PlantSimError(f"{self.file}, line {here.line}, column {column}: {cause}")


def statements(grammar: Text) -> list[Span]:
    """Settings and rules in order, without comments, labels or wrapping parentheses."""
    if len(grammar.body) > MOST_CHARACTERS:
        raise PlantSimError(f"{grammar.name} is over the limit of {MOST_CHARACTERS:,} characters")
    whole = "\n".join(grammar.body.translate(_TYPESET).splitlines())
    text = _blank_comments(Span(grammar.name, whole, 0, len(whole)))
    return [piece for line in _join_lines(text) for piece in _split_line(line)]


def _lines(text: Span) -> Iterator[Span]:
    for found in re.finditer(r"[^\n]+", text.whole):
        yield replace(text, start=found.start(), end=found.end())


def _blank_comments(text: Span) -> Span:
    def blank(found: re.Match[str]) -> str:
        if found[0].startswith("/*") and not found[0].endswith("*/"):
            raise text.error("this comment is never closed with */", found.start())
        return re.sub(r"[^\n]", " ", found[0])

    text = replace(text, whole=_COMMENT_LINE.sub(blank, text.whole))
    named = " ".join(" ".join(groups) for groups in _NAMED.findall(text.whole))
    names = {"F", "f", "L", "leaf", *re.findall(r"\w+", named)}
    lines = text.whole.split("\n")
    for number, line in enumerate(lines):
        marks = list(_COMMENT_MARK.finditer(line, len(line) - len(line.lstrip()) + 1))
        # Each mark is judged by the text up to the next, so rolls before a comment stay rolls.
        for mark, end in zip(marks, [*(m.start() for m in marks[1:]), len(line)], strict=False):
            rest = line[mark.end() : end]
            is_glued = _GLUED.fullmatch(line, mark.start() - 1, end) is not None
            if not is_glued and _is_prose(rest, names):
                lines[number] = line[: mark.start()].ljust(len(line))
                break
    return replace(text, whole="\n".join(lines))


def _is_prose(rest: str, names: set[str]) -> bool:
    """Whether what follows a comment mark holds a word that cannot be a string of modules."""
    depth = 0
    for word in re.findall(r"[()]|[^\W\d_]+|\d", rest.partition(":")[0]):
        depth += (word == "(") - (word == ")")
        if depth == 0 and word not in names:
            unknown = [c for c in word if c not in names and (c.islower() or c.isdigit())]
            if unknown and (len(word) > 1 or word.isdigit()):
                return True
    return False


def _join_lines(text: Span) -> Iterator[Span]:
    """A line continues the statement above if it is indented further and is no rule of its own."""
    current, indent, open_ended, in_block = None, 0, False, False
    for raw in _lines(text):
        line = raw.cut()
        if not line:
            continue
        own_indent = line.start - raw.start
        deeper = current is not None and own_indent > indent
        arrow = line.arrow()
        own = not in_block and (arrow or re.match(r"#\w|\w[\w ]+:", line.text))
        if current and (line.match(_ARROW_FIRST) or (deeper and (open_ended or not own))):
            current = replace(current, end=line.end)
            open_ended = open_ended and (in_block or not arrow)
        else:
            if current:
                yield current
            current, indent = line, own_indent
            # A predecessor with its colon, such as `A(x) :`, still waits for its arrow.
            open_ended = (
                not arrow and re.search(r"\)\s*:|^\w\s*:\s*$|^\w+\s*:\s*\{", line.text) is not None
            )
        if open_ended and (brace := max(line.text.rfind("{"), line.text.rfind("}"))) >= 0:
            in_block = line.text[brace] == "{"
        open_ended = open_ended and not ARROW.search(line.text)
        in_block = in_block and open_ended
    if current:
        yield current


def _split_line(line: Span) -> Iterator[Span]:
    """The statements that share a line, as in `n=5, δ=25°` and `(A → AB), (B → A)`."""
    marks = list(line.outer(_NEXT_STATEMENT))
    start = line.start
    for mark, end in zip(marks, [*(m.start() for m in marks[1:]), line.end], strict=False):
        before, after = line.cut(start, mark.start()), line.cut(mark.end(), end)
        begins = ARROW.search(after.text) or re.match(r"[\w ]+[:=]|\w\(.*=", after.text)
        # White space separates settings only: in `A(n) : n = 0 -> B` it is inside a condition.
        if begins and (mark[0] in ",;" or re.match(r"\w+\s?=\s?\d", before.text)):
            yield from _strip_label(before)
            start = mark.end()
    yield from _strip_label(line.cut(start))


def _strip_label(piece: Span) -> Iterator[Span]:
    while (label := piece.match(LABEL)) and (":" in label[0] or piece.cut(label.end()).arrow()):
        piece = piece.cut(label.end())
    if piece.text.endswith((",", ";")) and not re.match(r"#?ignore", piece.text):
        piece = piece.cut(end=piece.end - 1)
    if piece.text.startswith("(") and piece.text.endswith(")"):
        inner = piece.cut(piece.start + 1, piece.end - 1)
        piece = inner if inner.arrow() else piece
    if piece:
        yield piece
