"""`costreplay export`, `merge` and `forget`."""

import sys
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import CostreplayError, InputError
from ..models.formats import counted, listed, one_line, usd, whole
from ..reports.terminal import print_table, say, warn
from ..reports.usage import sum_known
from .filters import ProjectOption, SinceOption, TimezoneOption, UntilOption, parse_filters
from .host import open_store
from .ingest import describe_store
from .options import StoreOption

if TYPE_CHECKING:
    from ..ledger.forget import Plan
    from ..reports.filters import Filters

_SESSIONS_SHOWN = 20


def export(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write. It is made if need be.")],
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose sessions these are. Default: this machine's name.")
    ] = None,
    redact: Annotated[bool, typer.Option("--redact", help="Keep the figures and leave out all text.")] = False,
    store: StoreOption = None,
) -> None:
    """Write the views as Parquet, and a bundle for `merge`. It reads no new files.

    \b
    Examples:
      costreplay export out --label alice --redact
      costreplay export backup
    """
    from ..ledger.export import export as export_store

    with open_store(store) as ledger:
        exported = export_store(ledger, folder, label, redact=redact)
        totals = ledger.row("store/totals")
    say(
        f"Wrote {counted(len(exported.views), 'view')} as Parquet, and a bundle of "
        f"{counted(totals['sessions'], 'session')} labelled {exported.label}: {exported.bundle}"
    )
    if not redact:
        warn("The bundle holds whole transcripts, with any secrets in them; --redact leaves out all text.")


def merge(
    bundles: Annotated[list[Path], typer.Argument(metavar="BUNDLE", help="Bundles, or folders that export wrote.")],
    store: StoreOption = None,
) -> None:
    """Add other stores' bundles to this one. Nothing is counted twice.

    \b
    Examples:
      costreplay merge alice.zip bob.zip
      costreplay merge /mnt/team/*
    """
    from ..ledger.merge import merge as merge_bundles

    with open_store(store) as ledger:
        for path, new in merge_bundles(ledger, bundles):
            added = f"{counted(new.total(), 'new piece')} from {listed(sorted(new), 5)}" if new else "nothing new"
            say(f"{path}: {added}.")
        describe_store(ledger)


def forget(
    session: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="This session: its id or the start of it. Repeatable.")
    ] = None,
    project: ProjectOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    store: StoreOption = None,
) -> None:
    """Remove sessions, projects or dates from the store for good. Claude Code's own files stay as they are.

    \b
    Examples:
      costreplay forget --session 3f2a9c1e
      costreplay forget --project acme --until 2026-06-30
    """
    from ..ledger.forget import forget as forget_for_good
    from ..ledger.forget import plan_forgetting

    filters = parse_filters(since, until, timezone, project, None, None)
    if project == "" or not (session or filters.flags):
        raise InputError("say what to forget, with --session, --project, --since or --until")
    with open_store(store) as ledger:
        plan = plan_forgetting(ledger, session or [], filters.selection)
        if not plan.sessions:
            # Dates alone may rightly match nothing, as when a job prunes the store each night.
            if session or project:
                raise InputError(f"no session matches {filters.flags}, so nothing was forgotten")
            say(f"Nothing to forget: no session matches {filters.flags}.")
            return
        _show(plan, filters)
        if not yes:
            _confirm()
        forget_for_good(ledger, plan)
        say("Forgotten. Claude Code's own files, backups and earlier exports still have it.")
        describe_store(ledger)


def _show(plan: "Plan", filters: "Filters") -> None:
    costs = [row["cost_usd"] for row in plan.sessions]
    sessions = counted(len(plan.sessions), "session")
    dates = filters._replace(project=None).flags
    say(f"This removes for good {f'the part within {dates} ({filters.zone.name}) of ' if dates else ''}{sessions}:")
    print_table(
        ["Session", "Started", "Project", "Title", "Requests", "Cost"],
        (
            [
                row["session_id"][:8],
                filters.zone.clock(row["started_at"])[:10],
                # It knows both kinds of slash, and a merged session can come from either system.
                PureWindowsPath(row["project"] or "").name,
                one_line(row["title"] or "", 40),
                whole(row["requests"]),
                usd(row["cost_usd"]),
            ]
            for row in plan.sessions[:_SESSIONS_SHOWN]
        ),
        text_columns=(0, 2, 3),
        total=["Total", "", "", "", whole(sum(row["requests"] for row in plan.sessions)), usd(sum_known(costs))],
    )
    if len(plan.sessions) > _SESSIONS_SHOWN:
        say(f"The total includes {len(plan.sessions) - _SESSIONS_SHOWN:,} more that are not listed.")


def _confirm() -> None:
    sys.stdout.flush()
    print("Forget this? It cannot be undone. [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.buffer.readline(100) if sys.stdin else b""
    if not (answer.endswith(b"\n") and sys.stdin.isatty()):
        warn("")
    if not answer:
        raise InputError("no answer was given, so nothing was forgotten; --yes forgets without asking")
    if answer.strip().lower() not in (b"y", b"yes"):
        raise CostreplayError("nothing was forgotten")
