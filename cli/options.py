"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ..models.errors import InputError

StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store", metavar="DIR", help="The store's folder. Default: $COSTREPLAY_STORE, else your data folder."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", "-j", help="Print JSON.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
NoRefreshOption = Annotated[
    bool, typer.Option("--no-refresh", help="Do not first pick up what is new in Claude Code's folders.")
]


def refuse_both_formats(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise InputError("give either --json or --csv, not both")
