"""Shows the tests of inside/ as tests of this pytest run, although they run in Blender.

One Blender runs them all, since starting it and loading kernels costs more than most tests. It
starts with the first test of any layer and works beside the others; its results are read last.
"""

import json
import shutil
import tempfile
import time
from functools import cached_property
from pathlib import Path

import pytest

from plantsim.core.base.errors import PlantSimError

from .installation import TIMEOUT_S, Installation

_SCRIPT = Path(__file__).with_name("inner_pytest.py")


class Layer:
    """What one pytest run has in Blender."""

    def __init__(self, config):
        self.config = config
        self.folder = Path(tempfile.mkdtemp(prefix="plantsim-tests-"))
        self.run = None

    def close(self):
        if self.run:
            self.run.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    @cached_property
    def attempt(self):
        """The installation, or the reason why there is none."""
        try:
            # The launcher may have to say, or ask, that it fetches a Blender.
            capture = self.config.pluginmanager.getplugin("capturemanager")
            with capture.global_and_fixture_disabled():
                return Installation(self.folder)
        except PlantSimError as error:
            return f"the Blender layer cannot run: {error}"

    def installation(self):
        if isinstance(self.attempt, str):
            pytest.fail(self.attempt, pytrace=False)
        return self.attempt

    @cached_property
    def collection(self):
        """A journal entry for each test, or for each file that cannot be imported."""
        if isinstance(self.attempt, str):
            return {}
        collector = InnerRun(self.attempt, "collect")
        try:
            collector.process.wait(TIMEOUT_S)
        finally:
            collector.stop()
        return collector.entries()

    def start(self, ids):
        chosen = self.folder / "chosen.json"
        chosen.write_text(json.dumps(ids))
        self.run = InnerRun(self.attempt, "run", chosen)

    def result(self, test_id):
        self.installation()
        if test_id not in self.collection:
            log = (self.folder / "collect.log").read_text(errors="replace")
            pytest.fail(f"Blender collected no test from this file:\n{log}", pytrace=False)
        entry = self.collection[test_id]
        return self.run.wait_for(test_id) if entry["outcome"] == "collected" else entry


class InnerRun:
    def __init__(self, installation, mode, *arguments):
        self.journal = installation.folder / f"{mode}.jsonl"
        self.log = self.journal.with_suffix(".log")
        self.journal.touch()
        self.process = installation.start(_SCRIPT, [self.journal, mode, *arguments], self.log)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def entries(self):
        *whole_lines, _ = self.journal.read_text(encoding="utf-8").split("\n")
        return {entry["id"]: entry for entry in map(json.loads, whole_lines)}

    def wait_for(self, test_id):
        deadline = time.monotonic() + TIMEOUT_S
        while True:
            status = self.process.poll()
            if entry := self.entries().get(test_id):
                return entry
            if status is not None:
                ending = self.log.read_text(errors="replace")[-3000:]
                text = f"Blender stopped with status {status} before this test ended:\n{ending}"
                return {"outcome": "failed", "text": text}
            if time.monotonic() > deadline:
                self.stop()
            time.sleep(0.1)


LAYER = pytest.StashKey[Layer]()


class InsideFile(pytest.Module):
    def collect(self):
        prefix = f"{self.nodeid}::"
        collection = self.config.stash[LAYER].collection
        ids = [test_id for test_id in collection if test_id.startswith(prefix)]
        for test_id in ids:
            yield InsideTest.from_parent(self, name=test_id.removeprefix(prefix), inner_id=test_id)
        if not ids:  # A failing test, not an error of collection, lets the other layers run.
            yield InsideTest.from_parent(self, name="collection", inner_id=self.nodeid)


class InsideTest(pytest.Item):
    def __init__(self, *, inner_id, **options):
        super().__init__(**options)
        self.inner_id, self.seconds = inner_id, 0.0

    def runtest(self):
        entry = self.config.stash[LAYER].result(self.inner_id)
        self.seconds = entry.get("seconds", 0.0)
        if entry["outcome"] == "skipped":
            pytest.skip(entry["text"])
        if entry["outcome"] == "xfailed":
            pytest.xfail(entry["text"])
        if entry["outcome"] != "passed":
            pytest.fail(entry["text"], pytrace=False)

    def repr_failure(self, excinfo):
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo)

    def reportinfo(self):
        return self.path, 0, self.name
