"""Ways to run the jobs of an ingest: in this process, or in a pool of others."""

import os
from collections.abc import Callable, Generator
from functools import partial

from ..ingest.jobs import Done, Job

# Closing the generator stops the work.
RunJobs = Callable[[list[Job]], Generator[Done]]

# More workers than this wait for the disk, and only add memory.
_MOST_WORKERS = 8


def in_this_process(jobs: list[Job]) -> Generator[Done]:
    from ..ingest.worker import run_job

    yield from map(run_job, jobs)


def in_processes(workers: int | None = None) -> RunJobs:
    """One worker for each core, unless a number is given."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return partial(_run_in_pool, workers or min(cores, _MOST_WORKERS))


def _run_in_pool(workers: int, jobs: list[Job]) -> Generator[Done]:
    if min(workers, len(jobs)) <= 1:
        return in_this_process(jobs)
    from .processes import run_in_processes

    return run_in_processes(min(workers, len(jobs)), jobs)
