"""The folder of textures and scripts beside an export."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...core.base.files import staged, writing


def folder_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}_engine")


def file_name(name: str) -> str:
    """An object's name as any system takes it."""
    return re.sub(r"[^\w.-]", "_", name).strip(".") or "_"


@contextmanager
def beside(folder: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """The files appear if the block succeeds."""
    with ExitStack() as stack:
        for name, content in files.items():
            draft = stack.enter_context(staged(folder / name))
            with writing(folder / name):
                draft.write_bytes(content)
        yield
