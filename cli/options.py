"""Options that several commands share. Each is declared once, by the function that reads its group."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

from ..models.clients import CLAUDE_CODE
from ..models.errors import InputError
from ..models.filters import Filters
from ..models.periods import parse_date, zone_named

Form = Literal["table", "json", "csv"]
Command = Callable[..., None]

StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store", metavar="DIR", help="The store's folder. Default: $COSTREPLAY_STORE, else your data folder."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", "-j", help="Print JSON.")]
ClientOption = Annotated[
    Literal["claude", "claude-code", "codex", "all"] | None,
    typer.Option(
        "--client",
        metavar="NAME",
        case_sensitive=False,
        help="Only claude or codex, or all. Codex's folder is read once you have asked for it.",
    ),
]


class Source(NamedTuple):
    store: Path | None
    may_refresh: bool
    # What `--client` named, whose folder is then read too.
    client: str | None = None


def source_options(
    no_refresh: Annotated[
        bool, typer.Option("--no-refresh", help="Do not first pick up what is new in the clients' folders.")
    ] = False,
    store: StoreOption = None,
) -> Source:
    return Source(store, not no_refresh)


def form_options(
    as_json: JsonOption = False, as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False
) -> Form:
    if as_json and as_csv:
        raise InputError("give either --json or --csv, not both")
    return "json" if as_json else "csv" if as_csv else "table"


def filter_options(
    since: Annotated[
        str | None,
        typer.Option(
            "--since", "-s", metavar="DATE", help="From this day (2026-12-01, yesterday, 7d) or month (2026-12)."
        ),
    ] = None,
    until: Annotated[
        str | None, typer.Option("--until", "-u", metavar="DATE", help="Up to and including this day or month.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option("--timezone", "-z", metavar="ZONE", help="Such as Asia/Tokyo. Default: the system's.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option("--project", "-p", metavar="NAME", help="Only this project: its path, or the end of it."),
    ] = None,
    branch: Annotated[
        str | None, typer.Option("--branch", metavar="PATTERN", help="Only this git branch; `*` is a wildcard.")
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="NAME", help="Only what was merged under this label.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="NAME", help="Only this model (opus-4-6) or family (opus); `*` is a wildcard."),
    ] = None,
    session: Annotated[
        str | None, typer.Option("--session", metavar="ID", help="Only this session. The start of its id will do.")
    ] = None,
    client: ClientOption = None,
) -> Filters:
    # An unset shell variable would be the start of every id.
    if "" in (model, session):
        raise InputError(f"{'--model' if model == '' else '--session'} is empty")
    zone = zone_named(timezone)
    first = None if since is None else parse_date(since, "--since", zone=zone)
    last = None if until is None else parse_date(until, "--until", is_end=True, zone=zone)
    if first and last and first > last:
        raise InputError(f"--since {first} is after --until {last}")
    named = CLAUDE_CODE if client == "claude" else client
    # Shell completion ends a folder with a slash.
    project = project and (project.rstrip("/\\") or project)
    return Filters(first, last, zone, *map(_text, (project, branch, label, model, session, named)))


_GROUPS: dict[str, Callable[..., Any]] = {"source": source_options, "form": form_options, "filters": filter_options}


def with_options(*, without: tuple[str, ...] = (), **more: Callable[..., Any]) -> Callable[[Command], Command]:
    """Gives a command the options of each group that one of its parameters is named for, and that their result."""

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters
        groups = {name: read for name, read in (_GROUPS | more).items() if name in own}
        options = {
            name: [option for option in inspect.signature(read).parameters.values() if option.name not in without]
            for name, read in groups.items()
        }

        @wraps(command)
        def run(**given: Any) -> None:
            values = {name: groups[name](**{o.name: given.pop(o.name) for o in its}) for name, its in options.items()}
            if "source" in values and "filters" in values:
                values["source"] = values["source"]._replace(client=values["filters"].client)
            command(**given, **values)

        flat = [each.replace(kind=each.KEYWORD_ONLY) for name in own for each in options.get(name, [own[name]])]
        run.__dict__["__signature__"] = inspect.Signature(flat)
        run.__annotations__ = {each.name: each.annotation for each in flat}
        return run

    return decorate


def _text(argument: str | None) -> str | None:
    """Bytes that are not UTF-8 arrive as lone surrogates, which the database refuses."""
    return argument and argument.encode(errors="replace").decode()
