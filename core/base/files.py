"""Reading users' text, and writing results so that a failure leaves earlier files as they were."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import PlantSimError

DATA = Path(__file__).parents[1] / "data"
MOST_TEXT_BYTES = 250_000_000  # three days of a logger at 20 Hz; ten times as much while it is read


def read_text(path: Path) -> str:
    with reading(path):
        if path.stat().st_size > MOST_TEXT_BYTES:
            raise PlantSimError(f"{path} is over the limit of {MOST_TEXT_BYTES / 1e6:g} MB of text")
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the cause if the block cannot read or decode `path`."""
    try:
        yield
    except OSError as error:
        raise PlantSimError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise PlantSimError(
            f"{path} is not UTF-8 text; save it as UTF-8, which Excel calls CSV UTF-8"
        ) from error


def require_apart(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuses outputs that would replace each other, or a file that the job reads."""
    wanted = [path.resolve() for path in outputs]
    if len(set(wanted)) < len(wanted):
        raise PlantSimError("two outputs name the same file")
    for path in inputs:
        if path.resolve() in wanted:
            raise PlantSimError(f"an output would overwrite the input {path}; give it another name")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A scratch path with the same ending, which replaces `path` only if the block succeeds.

    It lies in the same folder, so that relative paths and inherited access rights are the same.
    """
    draft = path.parent / f".plantsim-{uuid.uuid4().hex[:12]}{path.suffix.lower()}"
    with writing(path):
        if path.is_dir():
            raise PlantSimError(f"cannot write {path}: it is a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        # An impossible name or a protected folder shows now, and not after the work.
        trial = draft if os.path.lexists(path) else path
        trial.touch(exist_ok=False)
        trial.unlink()
    # The launcher removes the drafts in this list if Blender dies or has to be killed.
    if journal := os.environ.get("PLANTSIM_DRAFTS"):
        with Path(journal).open("ab") as file:
            file.write(os.fsencode(draft.absolute()) + b"\0")
    try:
        yield draft
        with writing(path):  # On Windows, a file that Excel has open cannot be replaced.
            draft.replace(path)
    except PlantSimError as error:
        error.args = (str(error).replace(draft.name, path.name),)
        raise
    finally:
        remove_draft(draft)


def remove_draft(draft: Path) -> None:
    """With what a program has put beside it, such as Blender's own temporary file."""
    for left in draft.parent.glob(f"{draft.stem}*"):
        with suppress(OSError):
            left.unlink()


def write_text(path: Path, text: str) -> None:
    with staged(path) as draft, writing(path):
        draft.write_text(text, encoding="utf-8", newline="")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlantSimError(f"cannot write {path}: {error.strerror}") from error
