"""`costreplay ingest` and `costreplay replay`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import InputError
from ..models.formats import counted, listed, size, usd
from ..reports.terminal import say, warn
from .host import open_store
from .options import StoreOption

if TYPE_CHECKING:
    from ..ledger.intake import Scan
    from ..ledger.ledger import Ledger
    from ..ledger.pool import RunJobs

_FILES_NAMED = 3
_PROBLEMS_NAMED = 5


def ingest(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files or folders. Default: Claude Code's own.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes to read with. Default: one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster, which must see the same files.")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Archive and read transcripts, `-p` output and snapshots. Only what is new is read.

    \b
    Examples:
      costreplay ingest
      costreplay ingest old-laptop/.claude/projects run.jsonl
    """
    with _way_to_run(workers, scheduler) as run_jobs, open_store(store, run_jobs=run_jobs) as ledger:
        _describe_scan(ledger.ingest(paths or None))
        describe_store(ledger)


def replay(store: StoreOption = None) -> None:
    """Rebuild the database from the archive alone."""
    with open_store(store) as ledger:
        ledger.replay()
        say(f"Replayed {counted(ledger.row('store/pieces_held')['pieces'], 'piece')} of the archive.")
        describe_store(ledger)


def _way_to_run(workers: int | None, scheduler: str | None) -> AbstractContextManager["RunJobs"]:
    if scheduler is None:
        from ..ledger.pool import in_processes

        return nullcontext(in_processes(workers))
    if workers:
        raise InputError("give either --workers or --scheduler, not both")
    from ..ledger.cluster import on_cluster

    return on_cluster(scheduler)


def _describe_scan(scan: "Scan") -> None:
    if not scan.recognised:
        warn(scan.nothing_found())
    elif scan.read:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in scan.read.most_common())
        unchanged = f" {counted(scan.unchanged, 'file')} had nothing new." if scan.unchanged else ""
        say(f"Read {size(scan.new_bytes)} from {counted(scan.read.total(), 'file')} ({kinds}).{unchanged}")
    else:
        say(f"Nothing new in {counted(scan.unchanged, 'file')}.")
    if scan.passed_over:
        names = listed(list(dict.fromkeys(Path(path).name for path in scan.passed_over)), _FILES_NAMED)
        say(f"Passed over {counted(len(scan.passed_over), 'file')} of no kind that costreplay reads: {names}.")
    for message in scan.unreadable:
        warn(f"warning: {message}")


def describe_store(ledger: "Ledger") -> None:
    ledger.prepare()
    totals = ledger.row("store/totals")
    is_short = totals["cost_usd"] is not None and (totals["unpriced_requests"] or totals["lower_bound_requests"])
    say(
        f"The store holds {counted(totals['requests'], 'request')} and {counted(totals['tool_calls'], 'tool call')} in "
        f"{counted(totals['sessions'], 'session')}: {'at least ' if is_short else ''}{usd(totals['cost_usd'])} "
        "at list prices."
    )
    if totals["unpriced_requests"]:
        models = listed([model or "an unnamed model" for model in totals["unpriced_models"]], _PROBLEMS_NAMED)
        warn(
            f"warning: that leaves out {counted(totals['unpriced_requests'], 'unpriced request')} to {models}; "
            "see `costreplay prices --help`"
        )
    if totals["problems"]:
        warn(f'warning: {counted(totals["problems"], "problem")}; costreplay sql "from ingest_problems" lists them')
        for problem in ledger.rows("store/commonest_problems", most=_PROBLEMS_NAMED):
            place = ":".join(str(part) for part in (problem["path"], problem["line"]) if part)
            others = f" (and {problem['others']:,} like it)" if problem["others"] else ""
            warn(f"  {place}: {problem['reason']}{others}")
