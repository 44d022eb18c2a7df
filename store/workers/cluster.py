"""Runs the jobs of an ingest on a Dask cluster whose workers share our file system.

Workers only archive and stage. The rows meet in our database, so a request is counted once across all of them.
"""

import logging
import os
import re
import time
from collections.abc import Generator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ... import __version__
from ...models.errors import CostreplayError, InputError, missing_extra
from .jobs import READER_VERSION, Done, Job
from .pool import RunJobs

_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?|ucx)://)?[^\s/]+:\d{1,5}")
_CONNECT_SECONDS = 5
_WAIT_FOR_WORKERS_SECONDS = 30
_POLL_SECONDS = 1
_SHARING = "Workers must see the store and the sources under the same paths as this machine, and be allowed in."


@contextmanager
def on_cluster(address: str) -> Generator[RunJobs]:
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"--scheduler {address!r} is not an address; write it as tcp://HOST:PORT")
    try:
        # By name, since it has few types.
        distributed: Any = import_module("distributed")
    except ImportError as error:
        raise missing_extra("--scheduler", "cluster") from error
    # It logs tracebacks for faults that it also raises.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except OSError as error:
        raise CostreplayError(f"no Dask scheduler answers at {address}") from error
    except Exception as error:
        raise CostreplayError(f"cannot use the Dask scheduler at {address}: {error}") from error
    try:
        yield partial(_run, distributed, client)
    finally:
        client.close()


def _run(distributed: Any, client: Any, jobs: list[Job]) -> Generator[Done]:
    token = jobs[0].staging_folder / f"{os.urandom(8).hex()}.token"
    token.touch()
    task = partial(run_shared_job, token=token, release=(__version__, READER_VERSION))
    try:
        _await_workers(client)
        _check_installed(client)
        pending = {client.submit(task, job, pure=False): job for job in jobs}
        while pending:
            try:
                finished = distributed.wait(list(pending), _POLL_SECONDS, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                _await_workers(client)
                continue
            for future in finished:
                yield _checked(future.result(), pending.pop(future))
    except (CostreplayError, GeneratorExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # cancellation is no `Exception`
        raise CostreplayError(
            f"the cluster failed: {error or type(error).__name__}. Nothing is lost, so run the command again"
        ) from error


def run_shared_job(job: Job, token: Path, release: tuple[str, int]) -> Done:
    """Runs on a worker, which may have joined at any time."""
    from .worker import run_job

    if release != (__version__, READER_VERSION):
        raise CostreplayError(f"a worker has costreplay {__version__}; install {release[0]} on every worker")
    if not os.access(token, os.W_OK):
        raise CostreplayError(f"a worker cannot write to the store in {job.archive_folder.parent}. {_SHARING}")
    return run_job(job)


def _await_workers(client: Any) -> None:
    deadline = time.monotonic() + _WAIT_FOR_WORKERS_SECONDS
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise CostreplayError("the cluster has no workers; start some with `dask worker ADDRESS`")
        time.sleep(_POLL_SECONDS / 5)


def _check_installed(client: Any) -> None:
    """The scheduler unpickles each task too, and would otherwise fail with no word of why."""
    from importlib.util import find_spec

    workers = client.run(find_spec, "costreplay", on_error="ignore")
    if not all([client.run_on_scheduler(find_spec, "costreplay"), *workers.values()]):
        raise CostreplayError(f"install costreplay {__version__} on the scheduler and on every worker")


def _checked(done: Done, job: Job) -> Done:
    """A file that we can read and a worker cannot is the cluster's fault, not the file's."""
    readable = {found.name: found.path for found, _ in job.files if not found.problem}
    for file in done.examined:
        if file.problem and file.path in readable and os.access(readable[file.path], os.R_OK):
            raise CostreplayError(f"on a worker, {file.path} {file.problem}. {_SHARING}")
    return done
