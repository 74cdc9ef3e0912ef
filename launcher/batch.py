"""The verb `batch`: many jobs on Dask, with progress, retries and resuming."""

from __future__ import annotations

import argparse
import shlex
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..core.base.errors import PlantSimError
from . import cluster, package, profile, search
from .jobs import Job, read_jobs
from .journal import Journal
from .system import locked, say
from .worker import LostError, Outcome, run_job

MOST_WORKERS = 1000
RETRIES = 2  # after Blender has crashed. Dask itself retries the job of a worker that dies.


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Arguments after -- are added to every job."
    parser.add_argument(
        "jobs",
        type=Path,
        metavar="JOBS",
        help="a .csv with a column verb and one for each flag, or a .py script",
    )
    parser.add_argument("--seeds", metavar="0-99", help="run each job once for each of these")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--scheduler", metavar="ADDRESS", help="of a Dask cluster, as tcp://HOST:PORT"
    )
    where.add_argument(
        "--workers", type=int, metavar="N", help="jobs at once on this machine; default: its cores"
    )
    parser.add_argument("--again", action="store_true", help="also run the jobs that are done")
    parser.add_argument("--list", action="store_true", help="print the commands and run nothing")


def run(options: argparse.Namespace, more: Sequence[str]) -> int:
    jobs = read_jobs(options.jobs, options.seeds, more)
    if options.list:
        print(*(shlex.join(["plantsim", *job.arguments]) for job in jobs), sep="\n")
        return 0
    if options.workers is not None and not 1 <= options.workers <= MOST_WORKERS:
        raise PlantSimError(f"--workers must be from 1 to {MOST_WORKERS:,}, not {options.workers}")
    cluster.require_dask()
    folder = Path(f"{options.jobs.stem}.batch")
    with locked(folder / "done"):  # A second run of the same batch waits, and finds it done.
        journal = Journal(folder)
        if options.again:
            journal.forget(jobs)
        left = [job for job in jobs if not journal.is_done(job)]
        if len(left) < len(jobs):
            print(f"{len(jobs) - len(left):,} of {len(jobs):,} jobs were done before", flush=True)
        failures = _work_off(left, journal, options) if left else []
    if failures:
        say(f"{len(failures):,} of {len(jobs):,} jobs failed; the same command tries them again")
        for line in failures:
            say(line)
        return 1
    print(f"All {len(jobs):,} jobs are done" if jobs[1:] else "The job is done")
    return 0


def _work_off(jobs: list[Job], journal: Journal, options: argparse.Namespace) -> list[str]:
    """A line for each job that fails."""
    if options.scheduler is None:
        profile.prepare(search.find())  # once, and where the user can answer a question
        slots = min(options.workers or cluster.cores(), len(jobs))
        connection, threads = cluster.local(slots), max(cluster.cores() // slots, 1)
    else:
        connection, threads = cluster.remote(options.scheduler), 0

    failures = {}
    with connection as client:
        slots = sum(client.nthreads().values())
        print(
            f"{len(jobs):,} to run, " + (f"{slots} at once" if slots else "once a worker joins"),
            flush=True,
        )
        start = time.monotonic()
        for count, (job, outcome) in enumerate(_outcomes(client, jobs, threads), 1):
            if outcome.failure:
                log = journal.keep_output(job, f"{outcome.output}\n{outcome.failure}\n")
                failures[job] = f"{job.name}: {outcome.failure} ({log})"
            else:
                journal.add(job, list(outcome.files))
            rest = timedelta(seconds=round((time.monotonic() - start) * (len(jobs) / count - 1)))
            result = f"FAILED: {outcome.failure}" if outcome.failure else "done"
            print(f"[{count}/{len(jobs)}, {rest} left] {job.name} {result}", flush=True)
    return [failures[job] for job in jobs if job in failures]


def _outcomes(client: Any, jobs: list[Job], threads: int) -> Iterator[tuple[Job, Outcome]]:
    """In the order in which they finish."""
    from concurrent.futures import CancelledError

    from distributed import KilledWorker, as_completed

    shared = {"folder": str(Path.cwd()), "version": package.version(), "threads": threads}
    commands = [job.arguments for job in jobs]
    futures = client.map(run_job, commands, pure=False, retries=RETRIES, **shared)
    job_of = {future.key: job for future, job in zip(futures, jobs, strict=True)}
    for future in as_completed(futures):
        try:
            outcome = future.result()
        except LostError as error:
            outcome = Outcome(f"{error.args[0]}, {1 + RETRIES} times", error.args[1])
        except KilledWorker:
            outcome = Outcome("one worker after another died while it ran; is memory short?")
        except CancelledError as error:
            raise PlantSimError(
                "the scheduler is gone, or dropped the jobs; the same command goes on from here"
            ) from error
        except (OSError, ImportError) as error:
            outcome = Outcome(f"the worker cannot run it: {error}")
        # Dask would run the job again if the worker that holds its result died.
        future.release()
        yield job_of[future.key], outcome
