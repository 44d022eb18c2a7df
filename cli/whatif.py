"""`costreplay whatif`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..analysis.spend import bill_of
from ..models.changes import Changes, parse_seconds, parse_tokens
from ..models.clients import CLAUDE_CODE
from ..models.errors import InputError
from ..models.files import read_user_text
from ..models.filters import Filters
from ..reports.doubts import without_codex
from ..reports.meanings import NO_REPLAY
from ..reports.page.data_files import print_json
from .opening import open_reader
from .options import JsonOption, Source, with_options
from .usage import explain_if_empty

CompactAtOption = Annotated[
    str | None,
    typer.Option("--compact-at", metavar="SIZE", help="Compact when a thread passes this size, such as 150k."),
]


def _changes(
    compact_at: CompactAtOption = None,
    other_model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="Price all tokens as this model's.")
    ] = None,
    subagent_model: Annotated[str | None, typer.Option(metavar="MODEL", help="The same, for subagents.")] = None,
    cache_lifetime: Annotated[
        Literal["5m", "1h"] | None, typer.Option(case_sensitive=False, help="Keep the cache for this long.")
    ] = None,
    subagent_cache_lifetime: Annotated[
        Literal["5m", "1h"] | None, typer.Option(case_sensitive=False, help="The same, for subagents.")
    ] = None,
    fresh_after: Annotated[
        str | None, typer.Option(metavar="TIME", help="Start a new session after such a pause, such as 60m.")
    ] = None,
    without_server: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave out an MCP server that was never called.")
    ] = None,
) -> Changes:
    return Changes(
        None if compact_at is None else parse_tokens(compact_at, "--compact-at"),
        other_model or None,
        subagent_model or None,
        cache_lifetime,
        subagent_cache_lifetime or cache_lifetime,
        None if fresh_after is None else parse_seconds(fresh_after, "--fresh-after"),
        tuple(without_server or ()),
    )


@with_options(without=("model",), changes=_changes)
def whatif(
    *,
    changes: Changes,
    probe: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="What `probe --json` printed, for the size of each server's tools."),
    ] = None,
    filters: Filters,
    as_json: JsonOption = False,
    source: Source,
) -> None:
    """Replay your sessions under other settings, and say what they would have cost.

    With no change given, it ranks the settings that would have saved most. Changes that are given together are
    replayed together.

    \b
    Examples:
      costreplay whatif
      costreplay whatif --compact-at 150k --subagent-model haiku --since 2026-12
    """
    from ..analysis.whatif import SUBJECTS, Replayer
    from ..reports.page.privacy import shield
    from ..reports.usage.whatif_command import options_data, print_options, print_what_if, what_if_data

    probed = _probed_tokens(probe) if probe else {}
    with open_reader(source, *SUBJECTS, names_files=not filters.project) as reader:
        bill, replayer = bill_of(reader, filters.selection), Replayer(reader, filters.selection, probed)
        if bill.is_all_codex:
            raise InputError(without_codex(bill, NO_REPLAY))
        if left_out := without_codex(bill, NO_REPLAY):
            bill = bill_of(reader, filters.selection._replace(client=CLAUDE_CODE))
        if explain_if_empty(reader, filters, bill) and not as_json:
            return
        if any(changes):
            found = shield(replayer.what_if(changes))
            print_json(what_if_data(found, bill, left_out)) if as_json else print_what_if(found, bill, left_out)
        else:
            options = shield(replayer.options())
            print_json(options_data(options, bill, left_out)) if as_json else print_options(options, bill, left_out)


def _probed_tokens(path: Path) -> dict[str, int]:
    try:
        return {
            str(server["name"]): max(
                int(server["estimated_tokens"]) + int(server.get("instructions_estimated_tokens") or 0), 0
            )
            for server in json.loads(read_user_text(path))["servers"]
            if server.get("estimated_tokens")
        }
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"--probe: {path} is not what `costreplay probe --json` prints") from error
