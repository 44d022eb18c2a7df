"""`costreplay sql`."""

from typing import Annotated, Any

import typer

from ..models.errors import InputError
from ..reports.data_files import plain, print_json, write_csv
from ..reports.terminal import print_table, terminal_width
from .host import open_store
from .options import CsvOption, JsonOption, StoreOption, refuse_both_formats

# Below this, a table's text is cut so short that it says nothing; lines wrap instead.
_ROOM_PER_COLUMN = 20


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
        texts = [n for n in range(len(headers)) if any(isinstance(row[n], str | list | dict) for row in rows)]
        width = max(terminal_width(), _ROOM_PER_COLUMN * len(headers))
        print_table(headers, ([_shown(value) for value in row] for row in rows), texts, width=width)


def _shown(value: Any) -> str:
    if value is None:
        return "null"
    return f"{value:.10g}" if isinstance(value, float) else str(plain(value))
