"""Opens the store as a command does: with all cores, a progress bar, and notices on stderr."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..models.clients import ALL_CLIENTS, CODEX
from ..models.formats import counted
from ..reports.page.terminal import warn
from ..store.folder import StoreFolder
from ..store.location import store_folder
from .options import Source

if TYPE_CHECKING:
    from ..store.reader import Reader
    from ..store.workers.jobs import Done
    from ..store.workers.pool import RunJobs
    from ..store.writer import Writer

# `--store` before the command's name.
EARLY_STORE: ContextVar[Path | None] = ContextVar("store", default=None)


def chosen_store(store: Path | None) -> Path:
    return store_folder(store or EARLY_STORE.get())


@contextmanager
def open_store(
    store: Path | None, *, only_asks: bool = False, is_for_costs: bool = False, run_jobs: "RunJobs | None" = None
) -> Generator["Writer"]:
    from ..store.loading import Host
    from ..store.opening import open_writer
    from ..store.workers.pool import in_processes

    host = Host(warn, run_jobs or in_processes(), _show_progress, is_for_costs)
    with open_writer(chosen_store(store), host, only_asks=only_asks) as writer:
        yield writer


@contextmanager
def open_current(source: Source, *, only_asks: bool = True) -> Generator["Writer"]:
    """For a command on the store itself. One that `--store` names and that was filled by path stays as it is."""
    with _open_for(source, only_asks=only_asks) as writer:
        if source.may_refresh:
            _refresh(writer, unless_it_holds_files=chosen_store(source.store) != store_folder())
        yield writer


@contextmanager
def open_reader(source: Source, *subjects: str, names_files: bool = True) -> Generator["Reader"]:
    """For a question about usage, which these folders of `sql/queries` answer."""
    from ..store.workers.pool import in_processes_started_now

    with ExitStack() as stack:
        is_new = source.may_refresh and not os.path.exists(StoreFolder(chosen_store(source.store)).database)  # noqa: PTH110
        run_jobs = stack.enter_context(in_processes_started_now()) if is_new else None
        is_for_costs = subjects == ("spend",)
        writer = stack.enter_context(_open_for(source, only_asks=True, is_for_costs=is_for_costs, run_jobs=run_jobs))
        if source.may_refresh:
            _refresh(writer, names_files=names_files, is_expected=True, client=source.client)
        yield stack.enter_context(writer.reader(*subjects))


@contextmanager
def _open_for(source: Source, **how: Any) -> Generator["Writer"]:
    """After a mistyped `--store`, the user's own totals would otherwise pass for those of the store that was meant."""
    named = source.store or EARLY_STORE.get()
    is_new = named and not os.path.exists(chosen_store(named))  # noqa: PTH110
    with open_store(source.store, **how) as writer:
        if is_new:
            warn(f"There was no store at {named}, so this is a new one{' of your own sessions' * source.may_refresh}.")
        yield writer


def _refresh(
    writer: "Writer",
    *,
    unless_it_holds_files: bool = False,
    names_files: bool = True,
    is_expected: bool = False,
    client: str | None = None,
) -> None:
    """With `is_expected`, it says so if nothing of the user's is read."""
    from ..store.following import is_followed, refresh, unmentioned_codex_folder

    if not is_followed(writer, unless_it_holds_files=unless_it_holds_files):
        if writer.folder.is_read_only:
            warn("The store is read-only, so nothing new was read.")
        elif is_expected:
            warn("This store was filled by `merge`, so your own sessions were not read; `ingest` into it adds them.")
        return
    scan = refresh(writer, with_codex=client in (CODEX, ALL_CLIENTS))
    if is_expected and client is None and (folder := unmentioned_codex_folder(writer)):
        warn(f"Codex's sessions in {folder} are not counted. `--client all` adds them, from then on.")
    for message in scan.unreadable if names_files else ():
        warn(f"warning: {message}")
    if scan.unreadable and not names_files:
        warn(f"warning: {counted(len(scan.unreadable), 'file')} could not be read; `costreplay ingest` names them")
    if is_expected and not scan.recognised and writer.is_empty():
        warn(
            f"{scan.nothing_found()}; `costreplay ingest PATH` reads them from elsewhere, "
            "and `costreplay demo --ui` shows sample data"
        )


def _show_progress(results: Iterator["Done"], jobs: int) -> Iterable["Done"]:
    if jobs < 2 or not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    return track(results, "Reading", total=jobs, console=Console(stderr=True), transient=True)
