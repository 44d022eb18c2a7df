"""`costreplay snapshot`, `costreplay snapshots` and `costreplay statusline`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..models.errors import InputError
from ..reports.page.data_files import print_json
from ..reports.page.terminal import warn
from .opening import chosen_store, open_store
from .options import Form, JsonOption, StoreOption, with_options

if TYPE_CHECKING:
    from ..ingest.rows import Total

_MODEL_KEYS = ("model", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reported_usd")
_MOST_REPS = 1_000_000


def snapshot(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Text that /cost printed. Default: - (stdin).", show_default=False)
    ] = "-",
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="The session that printed it. The start of its id will do.")
    ] = None,
    arm: Annotated[str | None, typer.Option(metavar="NAME", help="The arm of a study.")] = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="The task of a study.")] = None,
    rep: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=_MOST_REPS, help="Which repeat of the task.")
    ] = None,
    is_before: Annotated[bool, typer.Option("--before", help="It was taken before the task.")] = False,
    is_after: Annotated[bool, typer.Option("--after", help="It was taken after the task.")] = False,
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Record what /cost printed, from a file or from stdin.

    A task's end is the next one's start, so one snapshot between tasks is enough. To correct a snapshot, record the
    right one with the same options.

    \b
    Examples:
      costreplay snapshot cost.txt
      pbpaste | costreplay snapshot --arm baseline --task T1 --after
      costreplay snapshots
    """
    from ..analysis.pastes import outcome_of_paste
    from ..reports.pastes import print_recorded, recorded_data
    from ..store.paste_runs import Labels
    from ..store.pastes import pasted_screens, read_paste, record_paste, whole_session_id

    if is_before and is_after:
        raise InputError("give either --before or --after, not both")
    moment = "before" if is_before else "after" if is_after else None
    labels = Labels(_name(session), _name(arm), _name(task), moment, rep)
    if rep and not (labels.task and moment):
        raise InputError("--rep needs --task, and --before or --after")
    paste = read_paste(_read(file), "the pasted text" if file == "-" else file)
    with open_store(store) as writer:
        if labels.session:
            labels = labels._replace(session=whole_session_id(writer, labels.session))
        recorded = record_paste(writer, paste, labels)
        outcome = outcome_of_paste(pasted_screens(writer), recorded.source_id, recorded.replaced)
    if as_json:
        # What a paste says of a task is said by its last screen.
        *others, last = map(_as_json, paste.totals)
        print_json([*others, last | recorded_data(outcome)])
    else:
        totals = [(total.reported_usd, total.precision_usd or 0) for total in paste.totals]
        print_recorded(totals, outcome, is_new=recorded.is_new)


@with_options()
def snapshots(
    *,
    with_replaced: Annotated[bool, typer.Option("--all", help="Also list the snapshots that were replaced.")] = False,
    form: Form,
    store: StoreOption = None,
) -> None:
    """List the pasted snapshots, with their ids and what each task cost.

    \b
    Examples:
      costreplay snapshots
      costreplay snapshots --all --csv
      costreplay forget --snapshot 9b41d07e
    """
    from ..analysis.pastes import listed_pastes
    from ..reports.pastes import print_pastes

    with open_store(store, only_asks=True) as writer, writer.reader("pastes") as reader:
        pastes = listed_pastes(reader)
    print_pastes(pastes, form, with_replaced=with_replaced)


def statusline(store: StoreOption = None) -> None:
    """A status line for Claude Code that records exact totals and your limits.

    It shows the session's cost, how long the cache stays warm and what going cold would cost, the size of the context,
    today's spend, and how much of a subscription's limits is used. `costreplay limits` says more of those.

    \b
    To use it, add this to ~/.claude/settings.json:
      "statusLine": {"type": "command", "command": "costreplay statusline"}

    \b
    Example:
      costreplay statusline < status.json
    """
    from .status_line import show_status

    show_status(chosen_store(store))


def _name(given: str | None) -> str | None:
    return (given or "").strip().encode(errors="replace").decode() or None


def _read(file: str) -> bytes:
    from ..store.pastes import MOST_BYTES

    if file == "-":
        if sys.stdin.isatty():
            warn("Paste what /cost printed, then press Ctrl-D on a new line (on Windows, Ctrl-Z and Enter).")
        return sys.stdin.buffer.read(MOST_BYTES + 1)
    try:
        with Path(file).open("rb") as opened:
            return opened.read(MOST_BYTES + 1)
    except IsADirectoryError as error:
        raise InputError(f"{file} is a folder; `costreplay ingest` reads the snapshots in one") from error
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error


def _as_json(total: "Total") -> dict[str, Any]:
    return {
        "reported_usd": total.reported_usd,
        "precision_usd": total.precision_usd or 0,
        "models": [{key: getattr(model, key) for key in _MODEL_KEYS} for model in total.models],
    }
