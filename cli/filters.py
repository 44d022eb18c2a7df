"""The options that choose which requests a command covers."""

from typing import Annotated

import typer

from ..models.errors import InputError
from ..reports.filters import Filters
from ..reports.periods import parse_date, zone_named

SinceOption = Annotated[
    str | None,
    typer.Option("--since", "-s", metavar="DATE", help="From this day (20261201, 2026-12-01) or month (2026-12)."),
]
UntilOption = Annotated[
    str | None, typer.Option("--until", "-u", metavar="DATE", help="Up to and including this day or month.")
]
TimezoneOption = Annotated[
    str | None, typer.Option("--timezone", "-z", metavar="ZONE", help="Such as Asia/Tokyo. Default: the system's.")
]
ProjectOption = Annotated[
    str | None, typer.Option("--project", "-p", metavar="NAME", help="Only this project: its folder's name or path.")
]
BranchOption = Annotated[str | None, typer.Option("--branch", metavar="NAME", help="Only this git branch.")]
LabelOption = Annotated[
    str | None, typer.Option("--label", metavar="NAME", help="Only what was merged under this label.")
]


def parse_filters(
    since: str | None,
    until: str | None,
    timezone: str | None,
    project: str | None,
    branch: str | None,
    label: str | None,
) -> Filters:
    first = None if since is None else parse_date(since, "--since")
    last = None if until is None else parse_date(until, "--until", is_end=True)
    if first and last and first > last:
        raise InputError(f"--since {first} is after --until {last}")
    # Shell completion ends a folder with a slash.
    project = project and (project.rstrip("/\\") or project)
    return Filters(first, last, zone_named(timezone), _text(project), _text(branch), _text(label))


def _text(argument: str | None) -> str | None:
    """Bytes that are not UTF-8 arrive as lone surrogates, which the database refuses."""
    return argument and argument.encode(errors="replace").decode()
