"""`costreplay study`: drafts a manifest, records versions and settings, and prints the manifest's schema."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.clients import CODEX
from ..models.commands import command_line
from ..models.errors import InputError
from ..models.filters import Filters
from ..models.formats import counted, listed
from ..reports.page.files import check_output, write_output
from ..reports.page.terminal import warn
from .opening import open_store
from .options import StoreOption, with_options
from .plan import plan
from .run import run

if TYPE_CHECKING:
    from ..studies.drafting.draft import Draft

study = typer.Typer(
    help="""Draft, plan, prepare or run a study.

    \b
    Examples:
      costreplay study init --run -o study.toml
      costreplay study run study.toml
    """,
    no_args_is_help=True,
    rich_markup_mode=None,
)

_ARMS_NAMED = 6
_PREFLIGHT_START = re.compile(rb'\{\s*"recorded_at":[^,]*,\s*"client_version":')
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write it. Default: stdout.")
]


@study.command()
@with_options(without=("until", "timezone", "branch", "label", "model", "session"))
def init(
    *,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH", help="Transcripts, or a folder of results. Default: Claude Code's own sessions."
        ),
    ] = None,
    output: OutputOption = None,
    filters: Filters,
    branches: Annotated[
        list[str] | None,
        typer.Option(
            "--branch", metavar="PATTERN", help="Only these git branches; `*` is a wildcard. May be repeated."
        ),
    ] = None,
    is_for_running: Annotated[
        bool, typer.Option("--run", help="Write a starter for `study run`, for the repository that you are in.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite FILE.")] = False,
    store: StoreOption = None,
) -> None:
    """Draft a manifest from sessions already run: an arm for each git branch, a task for each prompt they share.

    Two types of subagent that were given the same prompts are arms too. For a table, or the results of Harbor,
    skill-creator, promptfoo or Inspect, it is the manifest that `costreplay compare PATH` uses.

    \b
    Examples:
      costreplay study init -o study.toml && costreplay compare study.toml
      costreplay study init --project shop --branch "bench/*" --since 2026-12-01
      costreplay study init jobs -o study.toml
    """
    from ..studies.drafting.draft import Draft
    from ..studies.drafting.folders import folder_text
    from ..studies.drafting.manifest import manifest_text
    from ..studies.starting import draft_from

    if output and not force and os.path.lexists(output):
        raise InputError(f"{output} exists; --force overwrites it")
    folder = output and Path(os.path.realpath(output)).parent
    if is_for_running:
        if filters.client == CODEX:
            raise InputError("`study run` drives only Claude Code; without --run, this drafts from Codex's sessions")
        _write_starter((paths or [Path()])[0], output, folder or Path.cwd())
        return
    with open_store(store, only_asks=True) as writer:
        found = draft_from(writer, paths or None, filters, branches or [])
    first = ""
    if isinstance(found, Draft):
        _write(manifest_text(found, folder), output)
        _explain(found)
    else:
        _write(folder_text(found, folder), output)
        if found.question:
            warn(f"warning: the manifest needs a change before it can be used. {found.question}")
            first = "make that change, and run "
    if output:
        warn(f"Next: {first}{command_line('costreplay', 'compare', str(output))}")


def _write_starter(place: Path, output: Path | None, folder: Path) -> None:
    from ..studies.drafting.starter import starter_text
    from ..studies.running.repository import Repository, root_of

    repository = Repository.find(root_of(place.absolute()), "HEAD")
    _write(starter_text(repository.root, repository.files_at_top(), folder), output)
    if output:
        command = command_line("costreplay", "study", "run", str(output), "--dry-run")
        warn(f"Wrote {output}. Edit its arms and tasks, and then see the plan: {command}")


def _explain(draft: "Draft") -> None:
    arms = listed([arm.name for arm in draft.arms], _ARMS_NAMED)
    warn(f"Found {counted(len(draft.tasks), 'task')} and {counted(len(draft.arms), 'arm')}: {arms}.")
    warn(f"The control is {draft.control}: a guess, {draft.control_reason}.")
    if draft.judge:
        warn(
            f"The judge is {draft.judge.subagent}. Its agent_a is {draft.judge.agent_a}: a guess, as it started first."
        )
    if draft.ambiguous_prompts:
        warn(f"warning: left out {counted(len(draft.ambiguous_prompts), 'prompt')} that a longer one contains")


@study.command()
def preflight(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the sessions run.")] = Path(),
    output: OutputOption = None,
    indexes: Annotated[
        list[Path] | None,
        typer.Option("--index", metavar="PATH", help="A server's index; may be repeated. Default: .claude/index.db."),
    ] = None,
    flags: Annotated[
        list[str] | None, typer.Option("--flag", metavar="NAME", help="One more feature flag; may be repeated.")
    ] = None,
) -> None:
    """Record versions and settings as JSON: client, deny rules, servers, CLAUDE.md files, commit and index age.

    \b
    Example, just before the runs:
      costreplay study preflight ~/code/shop -o preflight.json
    """
    from ..studies.preflight.recording import record_preflight

    if output:
        check_output(output, "a preflight record", lambda start: bool(_PREFLIGHT_START.match(start)))
    _write(record_preflight(folder, indexes or [], flags or [], warn).model_dump_json(indent=2) + "\n", output)
    if output:
        warn(f"Wrote {output}. A study reads preflight.json beside its manifest, or the file that `preflight` names.")


study.command()(plan)
study.command()(run)


@study.command()
def schema() -> None:
    """Print the manifest's JSON Schema, for an editor or a validator.

    \b
    Example:
      costreplay study schema > study.schema.json
    """
    from ..studies.manifest_schema import manifest_schema

    _write(json.dumps(manifest_schema(), indent=2) + "\n", None)


def _write(text: str, output: Path | None) -> None:
    """As bytes: TOML and JSON are UTF-8, whatever the terminal's encoding."""
    if output is None:
        typer.echo(text.encode(), nl=False)
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
    write_output(output, text.encode())
