"""Ways to run the jobs of an ingest: in this process, or in a pool of others."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from ..ingest.jobs import Done, Job
from ..models.errors import CostreplayError

RunJobs = Callable[[list[Job]], Iterator[Done]]

# More workers than this wait for the disk, and only add memory.
_MOST_WORKERS = 8


def in_this_process(jobs: list[Job]) -> Iterator[Done]:
    from ..ingest.worker import run_job

    return map(run_job, jobs)


def in_processes(workers: int | None = None) -> RunJobs:
    """One worker for each core, unless a number is given."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return partial(_run_in_pool, workers or min(cores, _MOST_WORKERS))


def _run_in_pool(workers: int, jobs: list[Job]) -> Iterator[Done]:
    if min(workers, len(jobs)) <= 1:
        yield from in_this_process(jobs)
        return
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import get_context

    from ..ingest.worker import run_job, serve_parent

    # Not forked: DuckDB's threads and file lock must not be copied.
    pool = ProcessPoolExecutor(min(workers, len(jobs)), get_context("spawn"), initializer=serve_parent)
    try:
        for future in as_completed([pool.submit(run_job, job) for job in jobs]):
            yield future.result()
    except BrokenProcessPool as error:
        raise CostreplayError("a worker process was killed; nothing is lost, so run the command again") from error
    finally:
        pool.shutdown(cancel_futures=True)
