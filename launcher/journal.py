"""Which jobs of a batch are done, so that it can go on where it stopped."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from ..core.base.files import write_text, writing
from .jobs import Job


class Journal:
    """A folder with a line for each finished job, and the output of each that failed.

    A job is known by its arguments, so rows may be added, moved or corrected between runs.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / "done.jsonl"
        self._files: dict[tuple[str, ...], list[str]] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, TypeError, KeyError):  # a line that a crash cut short
                entry = json.loads(line)
                self._files[tuple(entry["arguments"])] = list(entry["files"])

    def is_done(self, job: Job) -> bool:
        """It is not if a file or folder that it names has gone since."""
        files = self._files.get(job.arguments)
        return files is not None and all(map(os.path.exists, files))

    def add(self, job: Job, files: list[str]) -> None:
        line = json.dumps({"arguments": job.arguments, "files": files})
        with writing(self._path), self._path.open("a", encoding="utf-8") as journal:
            journal.write(f"\n{line}")
        self._log(job).unlink(missing_ok=True)

    def forget(self, jobs: list[Job]) -> None:
        for job in jobs:
            self._files.pop(job.arguments, None)
        entries = ({"arguments": job, "files": files} for job, files in self._files.items())
        write_text(self._path, "\n".join(map(json.dumps, entries)))

    def keep_output(self, job: Job, output: str) -> Path:
        write_text(self._log(job), output)
        return self._log(job)

    def _log(self, job: Job) -> Path:
        return self._folder / (re.sub(r"\W+", "-", job.name) + ".log")
