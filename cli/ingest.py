"""`costreplay ingest` and `costreplay replay`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import InputError
from ..models.formats import counted, listed, size
from ..reports.page.terminal import say, warn
from .opening import open_store
from .options import StoreOption

if TYPE_CHECKING:
    from ..store.loading import Scan
    from ..store.workers.pool import RunJobs
    from ..store.writer import Writer

_FILES_NAMED = 3
_PROBLEMS_NAMED = 5


def ingest(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files or folders. Default: Claude Code's and Codex's.")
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
    from ..store.following import ingest_as_asked

    with _way_to_run(workers, scheduler) as run_jobs, open_store(store, run_jobs=run_jobs) as writer:
        _describe_scan(ingest_as_asked(writer, paths))
        describe_store(writer)


def replay(store: StoreOption = None) -> None:
    """Rebuild the database from the archive alone.

    \b
    Example:
      costreplay replay
    """
    from ..analysis.holdings import holdings

    with open_store(store) as writer:
        writer.replay()
        with writer.reader("holdings") as reader:
            say(f"Replayed {counted(holdings(reader).pieces, 'piece')} of the archive.")
        describe_store(writer)


def _way_to_run(workers: int | None, scheduler: str | None) -> AbstractContextManager["RunJobs"]:
    if scheduler is None:
        from ..store.workers.pool import in_processes

        return nullcontext(in_processes(workers))
    if workers:
        raise InputError("give either --workers or --scheduler, not both")
    from ..store.workers.cluster import on_cluster

    return on_cluster(scheduler)


def _describe_scan(scan: "Scan") -> None:
    if not scan.recognised:
        warn(scan.nothing_found())
    elif scan.read:
        kinds = ", ".join(f"{kind}: {count:,}" for kind, count in scan.read.most_common())
        unchanged = f" {counted(scan.unchanged, 'file')} had nothing new." if scan.unchanged else ""
        say(f"Read {size(scan.new_bytes)} from {counted(scan.read.total(), 'file')} ({kinds}).{unchanged}")
    else:
        say(f"Nothing new in {counted(scan.unchanged, 'file')}.")
    if scan.passed_over:
        names = listed(list(dict.fromkeys(Path(path).name for path in scan.passed_over)), _FILES_NAMED)
        say(f"Skipped {counted(len(scan.passed_over), 'file')} of a kind that costreplay does not read: {names}.")
    for message in scan.unreadable:
        warn(f"warning: {message}")


def describe_store(writer: "Writer") -> None:
    from ..analysis.holdings import holdings, problems
    from ..analysis.spend import Cost, bill_of
    from ..models.filters import EVERYTHING, Filters
    from ..reports.doubts import in_words, scope_notes, shortfalls, unpriced_note

    # So that other programs find the views current.
    writer.prepare()
    with writer.reader("spend", "holdings") as reader:
        held, bill = holdings(reader), bill_of(reader, EVERYTHING)
        commonest = problems(reader, Filters(), _PROBLEMS_NAMED, with_subagents=True)
    cost = in_words(Cost(bill.cost.usd, is_lower_bound=bill.cost.is_lower_bound or bool(bill.unpriced_models)))
    counts = f"{counted(bill.spend.requests, 'request')} and {counted(held.tool_calls, 'tool call')}"
    whose = "your" if bill.has_own_prices else "list"
    summary = f"The store holds {counts} in {counted(held.sessions, 'session')}: {cost} at {whose} prices."
    say(" ".join([summary, *shortfalls(bill), *scope_notes(bill)]))
    if unpriced := unpriced_note(bill):
        warn(f"warning: {unpriced}")
    if commonest:
        count = counted(commonest[0].all_problems, "problem")
        warn(f'warning: {count}; costreplay sql "from ingest_problems" lists them')
    for problem in commonest:
        place = ":".join(str(part) for part in (problem.path, problem.line) if part)
        warn(f"  {place}: {problem.reason}{f' (and {problem.problems - 1:,} like it)' * (problem.problems > 1)}")
