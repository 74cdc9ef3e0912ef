"""The jobs of a batch: each is the arguments of one `plantsim` command.

core/io/tables.py finds a table by its numbers and shortens long cells. These cells are paths and
words, and perhaps none is a number, so the header is found by its column `verb` instead.
"""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.base.errors import PlantSimError
from ..core.base.files import read_text
from ..core.pipeline.verbs import OUTPUTS, VERBS

MOST_JOBS = 100_000
SEED = "{seed}"

_DELIMITERS = ",;\t|"
_POSITIONAL = ("script", "file")  # in this order; `file` may repeat
_SWITCHES = {"yes": "--", "true": "--", "no": "--no-", "false": "--no-"}
_OUTPUT = re.compile(f"(?:{'|'.join(OUTPUTS)})=(.*)")
_NUMBERS = re.compile(r"[\d.,]+( +[\d.,]+)+")  # such as a colour's three
_SEEDS = re.compile(r"(\d{1,10})(?:-(\d{1,10}))?", re.ASCII)


class Job(NamedTuple):
    name: str  # such as "line 4" or "seed 7"
    arguments: tuple[str, ...]


def read_jobs(source: Path, seeds: str | None, more: Sequence[str] = ()) -> list[Job]:
    """Of a table or a script, once for each of any `seeds`. Each gets `more` arguments."""
    if source.suffix.lower() != ".py":
        jobs = list(_rows(source))
    elif seeds is None:
        raise PlantSimError(f"give --seeds to run {source.name} over, as --seeds 0-99")
    elif not source.is_file():
        raise PlantSimError(f"cannot run {source}: there is no such file")
    else:
        jobs = [Job("", ("run", _not_a_flag(str(source))))]
    jobs = [job._replace(arguments=(*job.arguments, *more)) for job in jobs]
    if seeds is not None:
        ranges = _ranges(seeds)
        _require_count(len(jobs) * sum(map(len, ranges)))
        jobs = [_seeded(job, seed) for job in jobs for span in ranges for seed in span]
    elif unfilled := next((job for job in jobs if SEED in " ".join(job.arguments)), None):
        raise PlantSimError(f"{source.name} {unfilled.name} has {SEED}; give --seeds")
    _require_distinct(source, jobs)
    return jobs


def _rows(path: Path) -> Iterator[Job]:
    lines = io.StringIO(read_text(path))
    header_line, names, delimiter = _header(path, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    count, last = 0, header_line
    try:
        for row in reader:
            line, last = last + 1, header_line + reader.line_num
            cells = [cell.strip() for cell in row]
            if any(cells) and not cells[0].startswith("#"):
                count += 1
                _require_count(count)
                yield Job(f"line {line}", _arguments(f"{path.name}, line {line}", names, cells))
    except csv.Error as error:
        raise PlantSimError(f"{path.name}, line {last + 1}: {error}") from error
    if not count:
        raise PlantSimError(f"{path.name} has no jobs under its header")


def _header(path: Path, lines: Iterator[str]) -> tuple[int, list[str], str]:
    """Its line, its names spelled as flags are, and its delimiter. Titles above it are skipped."""
    for number, line in enumerate(lines, 1):
        if "verb" not in line.lower() or len(line) > csv.field_size_limit():
            continue
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [re.sub(r"[\s_-]+", "-", cell.strip().lower()).lstrip("-") for cell in cells]
            if "verb" in names:
                names = ["output" if name == "o" else name for name in names]
                for name in set(names) - {"", "file"}:
                    if names.count(name) > 1 and not name.startswith("#"):
                        raise PlantSimError(f"{path.name} has more than one column {name!r:.40}")
                return number, names, delimiter
    raise PlantSimError(
        f"{path.name} needs a header with a column verb, parted by commas, semicolons or tabs"
    )


def _arguments(where: str, names: list[str], cells: list[str]) -> tuple[str, ...]:
    filled = []
    for column, cell in enumerate(cells):
        name = names[column] if column < len(names) else ""
        if cell and not name:
            raise PlantSimError(f"{where}: {cell!r:.40} is in a column without a name")
        if cell and not name.startswith("#"):
            if "\n" in cell or "\0" in cell:
                raise PlantSimError(f"{where}: {name} is not one line of text; is a quote open?")
            filled.append((name, cell))

    verb = dict(filled).get("verb", "").lower()
    if verb not in (*VERBS, "run"):
        raise PlantSimError(f"{where}: verb is {verb!r:.40}, not one of {', '.join(VERBS)}, run")
    words = [_not_a_flag(cell) for kind in _POSITIONAL for name, cell in filled if name == kind]
    if verb == "run" and not words:
        raise PlantSimError(f"{where}: run needs a column script")
    for name, cell in sorted(filled):  # A job is the same in any order of the columns.
        if name in ("verb", *_POSITIONAL):
            continue
        if prefix := _SWITCHES.get(cell.lower()):
            words.append(prefix + name)
        elif _NUMBERS.fullmatch(cell):
            words += [f"--{name}", *cell.split()]
        else:
            words.append(f"--{name}={cell}")  # so that a cell is never taken for a flag
    return (verb, *words)


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _ranges(seeds: str) -> list[range]:
    ranges = []
    for part in seeds.split(","):
        match = _SEEDS.fullmatch(part.strip())
        if not (match and (span := range(int(match[1]), int(match[2] or match[1]) + 1))):
            raise PlantSimError(f"--seeds must be like 0-99 or 1,4,10-19, not {seeds!r:.40}")
        ranges.append(span)
    return ranges


def _seeded(job: Job, seed: int) -> Job:
    """A verb gets --seed. So does a script, unless its arguments say where the seed goes."""
    name = f"{job.name}, seed {seed}".removeprefix(", ")
    words = [word.replace(SEED, str(seed)) for word in job.arguments]
    has_flag = any(word.partition("=")[0] == "--seed" for word in words)
    is_placed = words != list(job.arguments)
    if has_flag and not any(word in (SEED, f"--seed={SEED}") for word in job.arguments):
        raise PlantSimError(f"{job.name or 'the script'} has a seed of its own; leave out --seeds")
    if not has_flag and not (words[0] == "run" and is_placed):
        words.append(f"--seed={seed}")
    return Job(name, tuple(words))


def _require_count(count: int) -> None:
    if count > MOST_JOBS:
        raise PlantSimError(f"a batch has at most {MOST_JOBS:,} jobs; split it")


def _require_distinct(source: Path, jobs: list[Job]) -> None:
    commands: dict[tuple[str, ...], Job] = {}
    writers: dict[str, Job] = {}
    for job in jobs:
        if (earlier := commands.setdefault(job.arguments, job)) is not job:
            raise PlantSimError(f"{source.name}: {job.name} repeats {earlier.name}")
        # What a script's flags mean is not known.
        for match in map(_OUTPUT.fullmatch, job.arguments if job.arguments[0] != "run" else ()):
            path = match and os.path.normcase(Path(match[1]).absolute())
            if match and path and (earlier := writers.setdefault(path, job)) is not job:
                raise PlantSimError(
                    f"{source.name}: {earlier.name} and {job.name} both write {match[1]}"
                )
