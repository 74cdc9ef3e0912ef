"""Where compiled kernels are kept.

numba's own check looks only at the file that holds a kernel, so callers of an edited helper go
silently stale, and a cache written under one package name cannot load under another. Each module
therefore gets a folder named after its full name and the sources that it imports.

numba also numbers a kernel's files in an index. Two processes can hand out the same number, and a
damaged file raises an error or is run as machine code. Here each entry is one file that starts with
its checksum and appears whole or not at all. One that cannot be read or written is just missing.
"""

from __future__ import annotations

import hashlib
import os
import re
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

_RELATIVE_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

_root = Path.home() / ".cache" / "plantsim" / "kernels"


def set_root(folder: Path) -> None:
    """Keep kernels under `folder` from now on, unless $PLANTSIM_KERNEL_CACHE names another."""
    global _root
    _root = folder


def root() -> Path:
    return Path(os.environ.get("PLANTSIM_KERNEL_CACHE") or _root)


def folder_for(module: str, source: Path) -> Path:
    return root() / _digest(module, source)


def load(entry: Path) -> bytes | None:
    """What was stored as `entry`, if it is still whole."""
    try:
        checksum, _, content = entry.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if checksum == _checksum(entry, content) else None


def store(entry: Path, content: bytes) -> None:
    draft = entry.with_name(f"{uuid.uuid4().hex[:16]}.draft")
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_checksum(entry, content) + b"\n" + content)
        draft.replace(entry)
    except OSError:
        with suppress(OSError):
            draft.unlink()


def _checksum(entry: Path, content: bytes) -> bytes:
    return hashlib.sha256(entry.name.encode() + content).hexdigest().encode()


@cache
def _digest(module: str, source: Path) -> str:
    # Bounds checks change the machine code, and numba does not key its cache on them.
    digest = hashlib.sha256((module + os.environ.get("NUMBA_BOUNDSCHECK", "")).encode())
    sources = [source]
    for path in sources:
        text, imported = _read(path)
        digest.update(text)
        sources.extend(other for other in imported if other not in sources)
    return digest.hexdigest()[:16]


@cache
def _read(source: Path) -> tuple[bytes, tuple[Path, ...]]:
    """A module's text, and the files that its relative imports name."""
    text = source.read_bytes()
    candidates = []
    for dots, dotted, names in _RELATIVE_IMPORT.findall(text):
        target = source.parents[len(dots) - 1].joinpath(*dotted.decode().split("."))
        candidates.append(target.with_suffix(".py"))
        candidates.extend(target / f"{name}.py" for name in re.findall(r"\w+", names.decode()))
    return text, tuple(dict.fromkeys(path for path in candidates if path.is_file()))
