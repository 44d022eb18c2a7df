"""Opens the store as a command does: with all cores, a progress bar, and notices on stderr."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..reports.terminal import warn

if TYPE_CHECKING:
    from ..ingest.jobs import Done
    from ..ledger.ledger import Ledger
    from ..ledger.pool import RunJobs


@contextmanager
def open_store(
    store: Path | None, *, refresh: bool = False, only_costs: bool = False, run_jobs: "RunJobs | None" = None
) -> Generator["Ledger"]:
    """With `refresh`, first reads what is new in Claude Code's own folders."""
    from ..ledger.folder import StoreFolder
    from ..ledger.location import store_folder
    from ..ledger.pool import in_processes, in_processes_started_now

    folder = store_folder(store)
    with ExitStack() as stack:
        if refresh and not os.path.exists(StoreFolder(folder).database):  # noqa: PTH110 (Path.exists can raise)
            run_jobs = stack.enter_context(in_processes_started_now())
        from ..ledger.ledger import Host, open_ledger

        host = Host(warn, run_jobs or in_processes(), _show_progress, only_costs)
        ledger = stack.enter_context(open_ledger(folder, host))
        if refresh:
            scan = ledger.ingest()
            for message in scan.unreadable:
                warn(f"warning: {message}")
            if not scan.recognised and ledger.row("store/pieces_held")["pieces"] == 0:
                warn(f"{scan.nothing_found()}; `costreplay ingest PATH` reads them from elsewhere")
        yield ledger


def _show_progress(results: Iterator["Done"], jobs: int) -> Iterable["Done"]:
    if jobs < 2 or not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    return track(results, "Reading", total=jobs, console=Console(stderr=True), transient=True)
