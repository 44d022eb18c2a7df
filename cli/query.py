"""`costreplay sql`."""

import sys
from typing import Annotated, Any

import typer

from ..models.errors import InputError
from ..reports.data_files import plain, print_json, write_csv
from ..reports.terminal import print_records, print_table, terminal_width
from .host import open_store
from .options import CsvOption, JsonOption, StoreOption, refuse_both_formats

# A column of text is cut no shorter than this, which keeps a session's id whole.
_LEAST_TEXT = 36


def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB SQL, in quotes.")],
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    store: StoreOption = None,
) -> None:
    """Query the views, read-only. It reads no new files.

    \b
    Examples:
      costreplay sql "select model, sum(cost_usd) from requests group by all"
      costreplay sql "show tables"
    """
    refuse_both_formats(as_json, as_csv)
    if query != query.encode(errors="replace").decode():
        raise InputError("the query is not valid UTF-8")
    with open_store(store) as ledger, ledger.user_query(query) as relation:
        # A query's own repeated names would collide as JSON keys; selecting again makes them unique.
        result = relation if len(set(relation.columns)) == len(relation.columns) else relation.select("*")
        headers, rows = result.columns, result.fetchall()
    if as_json:
        print_json([dict(zip(headers, row, strict=True)) for row in rows])
    elif as_csv:
        write_csv(headers, rows)
    else:
        _print_rows(headers, rows)


def _print_rows(headers: list[str], rows: list[tuple[Any, ...]]) -> None:
    texts = [n for n in range(len(headers)) if any(isinstance(row[n], str | list | dict) for row in rows)]
    cells = [[_shown(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(headers, *cells, strict=True)]
    least = sum(min(width, _LEAST_TEXT) + 2 if n in texts else width + 2 for n, width in enumerate(widths)) - 2
    if least > terminal_width() and cells and sys.stdout.isatty():
        print_records(headers, cells)
    else:
        print_table(headers, cells, texts, width=max(terminal_width(), least))


def _shown(value: Any) -> str:
    if value is None:
        return "null"
    return f"{value:.10g}" if isinstance(value, float) else str(plain(value))
