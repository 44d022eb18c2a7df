"""`costreplay export`, `merge` and `forget`."""

import os
import sys
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import CostreplayError, InputError
from ..models.filters import Filters
from ..models.formats import counted, id_start, listed, one_line, usd, whole
from ..reports.page.terminal import print_table, say, warn
from .ingest import describe_store
from .opening import open_current, open_store
from .options import Source, StoreOption, with_options

if TYPE_CHECKING:
    from ..store.sharing.forget import Plan

_SESSIONS_SHOWN = 20


@with_options()
def export(
    *,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write. It is made if need be.")],
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose sessions these are. Default: this machine's name.")
    ] = None,
    redact: Annotated[bool, typer.Option("--redact", help="Hide the names of projects and branches too.")] = False,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Hold whole transcripts, secrets included, as a backup must.")
    ] = False,
    source: Source,
) -> None:
    """Write the views as Parquet, and a bundle for `merge`.

    By default they hold figures and the names of projects and branches, and no text.

    \b
    Examples:
      costreplay export out --label alice
      costreplay export backup --with-text
    """
    from ..analysis.holdings import holdings
    from ..store.sharing.export import export as export_store

    if redact and with_text:
        raise InputError("give either --redact or --with-text, not both")
    with open_current(source) as writer:
        exported = export_store(
            writer, folder, label, "redacted" if redact else "with-text" if with_text else "figures"
        )
        with writer.reader("holdings") as reader:
            sessions = holdings(reader).sessions
    say(
        f"Wrote {counted(len(exported.views), 'view')} as Parquet, and a bundle of "
        f"{counted(sessions, 'session')} labelled {exported.label}: {exported.bundle}"
    )
    if with_text:
        warn("The bundle holds whole transcripts, with any secrets in them.")
    elif not redact:
        # On Windows, a file takes its permissions from its folder.
        readers = "" if os.name == "nt" else " Only you can read these files."
        warn(f"It holds no text, so it is no backup: --with-text makes one.{readers}")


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
    from ..analysis.holdings import overlaps
    from ..store.sharing.merge import merge as merge_bundles

    with open_store(store) as writer:
        labels: set[str] = set()
        for path, new in merge_bundles(writer, bundles):
            added = f"{counted(new.total(), 'new piece')} from {listed(sorted(new), 5)}" if new else "nothing new"
            say(f"{path}: {added}.")
            labels.update(new)
        describe_store(writer)
        with writer.reader("holdings") as reader:
            twice = [overlap for overlap in overlaps(reader) if labels & {overlap.label, overlap.counted_under}]
    for overlap in twice:
        owner = f"{overlap.counted_under}'s" if overlap.counted_under else "this store's own"
        say(f"Counted once, as {owner}: {counted(overlap.sessions, 'session')} that {overlap.label} also has.")


@with_options(without=("branch", "label", "model", "session"))
def forget(
    *,
    session: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="This session: its id or the start of it. Repeatable.")
    ] = None,
    snapshot: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="This pasted snapshot: its id or the start of it. Repeatable."),
    ] = None,
    filters: Filters,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    source: Source,
) -> None:
    """Remove sessions, projects, dates or snapshots from the store for good. The clients' own files stay as they are.

    \b
    Examples:
      costreplay forget --session 3f2a9c1e
      costreplay forget --project acme --until 2026-06-30
      costreplay forget --snapshot 9b41d07e
    """
    from ..store.sharing.forget import forget as forget_for_good
    from ..store.sharing.forget import plan_forgetting

    if snapshot:
        if session or filters.flags or filters.project == "":
            raise InputError("--snapshot names what to forget by itself; give no other filter with it")
        _forget_pastes(source, snapshot, yes=yes)
        return
    if filters.project == "" or not (session or filters.flags):
        raise InputError("say what to forget, with --session, --project, --client, --since, --until or --snapshot")
    with open_current(source, only_asks=False) as writer:
        plan = plan_forgetting(writer, session or [], filters.selection)
        if not plan.sessions:
            # Dates alone may rightly match nothing, as when a job prunes the store each night.
            if session or filters.project:
                raise InputError(f"no session matches {filters.flags}, so nothing was forgotten")
            say(f"Nothing to forget: no session matches {filters.flags}.")
            return
        _show(plan, filters)
        if not yes:
            _confirm()
        forget_for_good(writer, plan)
        say("Forgotten. The client's own files, backups and earlier exports still have it.")
        describe_store(writer)


def _forget_pastes(source: Source, names: list[str], *, yes: bool) -> None:
    from ..reports.pastes import print_going, print_what_changed
    from ..store.pastes import pasted_screens
    from ..store.sharing.forget_pastes import forget_pastes, plan_forgetting_pastes

    with open_current(source, only_asks=False) as writer:
        going = plan_forgetting_pastes(writer, names)
        print_going(going)
        if not yes:
            _confirm()
        earlier = pasted_screens(writer)
        forget_pastes(writer, going)
        say("Forgotten. Backups and earlier exports still have it.")
        print_what_changed(earlier, pasted_screens(writer))


def _show(plan: "Plan", filters: Filters) -> None:
    from ..analysis.spend import sum_known
    from ..models.secrets import mask_all

    costs, shown = [row["cost_usd"] for row in plan.sessions], plan.sessions[:_SESSIONS_SHOWN]
    sessions = counted(len(plan.sessions), "session")
    dates = filters._replace(project=None, client=None).flags
    say(f"This removes for good {f'the part within {dates} ({filters.zone.name}) of ' if dates else ''}{sessions}:")
    print_table(
        ["Session", "Started", "Project", "Title", "Requests", "Cost"],
        (
            [
                id_start(row["session_id"]),
                filters.zone.clock(row["started_at"])[:10],
                # It knows both kinds of slash, and a merged session can come from either system.
                PureWindowsPath(row["project"] or "").name,
                one_line(title, 40),
                whole(row["requests"]),
                usd(row["cost_usd"]),
            ]
            for row, title in zip(shown, mask_all([row["title"] or "" for row in shown]), strict=True)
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
