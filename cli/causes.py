"""`costreplay tools` and `costreplay cache`: why it cost what it did."""

from typing import Annotated, Literal

import typer

from ..analysis.spend import bill_of
from ..analysis.tools import tool_use
from ..models.filters import Filters
from ..reports.page.privacy import shield
from ..reports.usage.tools_command import print_one_table, print_tool_csv, print_tool_json, print_tool_tables
from .opening import open_reader
from .options import Form, JsonOption, Source, with_options
from .usage import explain_if_empty


@with_options()
def tools(
    *,
    by: Annotated[
        Literal["bucket", "tool", "server", "path"] | None,
        typer.Option(case_sensitive=False, help="Show one table. By path, it lists the files."),
    ] = None,
    filters: Filters,
    form: Form,
    source: Source,
) -> None:
    """Where the money went, by bucket, tool and MCP server.

    \b
    Examples:
      costreplay tools --project shop --since 20261201
      costreplay tools --by path
    """
    with open_reader(source, "spend", "tools", names_files=not filters.project) as reader:
        use, bill = tool_use(reader, filters.selection, by == "path"), bill_of(reader, filters.selection)
        explain_if_empty(reader, filters, bill)
    if form == "json":
        print_tool_json(shield(use), bill)
    elif form == "csv":
        print_tool_csv(shield(use), bill, by)
    elif not bill.spend.is_empty:
        print_one_table(shield(use), bill, by) if by else print_tool_tables(shield(use), bill)


@with_options()
def cache(*, filters: Filters, as_json: JsonOption = False, source: Source) -> None:
    """What cache misses cost, and what caused them.

    It also says whether a five-minute or a one-hour cache suits your pauses.

    \b
    Example:
      costreplay cache --since 20261201
    """
    from ..analysis.cache import cache_use
    from ..analysis.replay.engine import Engine
    from ..reports.usage.cache_command import print_cache_json, print_cache_tables

    with open_reader(source, "spend", "cache", "replay", names_files=not filters.project) as reader:
        use = cache_use(reader, filters.selection, Engine(reader, filters.selection))
        bill = bill_of(reader, filters.selection)
        explain_if_empty(reader, filters, bill)
    if as_json:
        print_cache_json(shield(use), bill)
    elif not bill.spend.is_empty:
        print_cache_tables(shield(use), bill, filters.zone)
