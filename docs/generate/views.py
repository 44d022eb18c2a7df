"""docs/sql.md: the views and their columns, from the comments in sql/views."""

from itertools import groupby
from pathlib import Path

from ...store.opening import open_writer
from .markdown import UndescribedError, paragraphs, table

_COLUMNS = """select view_name, views.comment as grain, column_name, data_type, columns.comment
from duckdb_views() as views join duckdb_columns() as columns on view_oid = table_oid
where views.schema_name = 'main' and not views.internal order by view_name, column_index"""


def page() -> str:
    with open_writer(Path.home() / "empty-store") as writer:
        writer.prepare()
        columns = writer.database.rows(_COLUMNS)
    if problems := [
        f"{column['column_name'] if column['grain'] else 'the view'} has no comment; "
        f"add one in sql/views/{column['view_name']}.sql"
        for column in columns
        if not (column["grain"] and column["comment"])
    ]:
        raise UndescribedError(problems)
    parts: list[str] = []
    for (view, grain), its in groupby(columns, lambda column: (column["view_name"], column["grain"])):
        rows = [(f"`{column['column_name']}`", column["data_type"].lower(), column["comment"]) for column in its]
        parts += [f"### {view}", f"{grain}.", table(("Column", "Type", "Meaning"), rows)]
    return paragraphs(parts)
