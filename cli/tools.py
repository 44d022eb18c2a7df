"""`costreplay tools`."""

from ..reports.filters import nothing_matches, untimed_note
from ..reports.terminal import warn
from ..reports.tool_output import print_tool_csv, print_tool_json, print_tool_tables
from ..reports.tool_use import tool_use
from .filters import BranchOption, LabelOption, ProjectOption, SinceOption, TimezoneOption, UntilOption, parse_filters
from .host import open_store
from .options import CsvOption, JsonOption, NoRefreshOption, StoreOption, refuse_both_formats


def tools(
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
) -> None:
    """Where the money went, by bucket, tool and MCP server.

    \b
    Example:
      costreplay tools --project shop --since 20261201
    """
    refuse_both_formats(as_json, as_csv)
    filters = parse_filters(since, until, timezone, project, branch, label)
    with open_store(store, refresh=not no_refresh) as ledger:
        use, note = tool_use(ledger, filters), untimed_note(ledger, filters)
        if use.bill.is_empty:
            warn(nothing_matches(ledger, filters))
    if as_json:
        print_tool_json(use, note)
    elif as_csv:
        print_tool_csv(use, note)
    elif not use.bill.is_empty:
        print_tool_tables(use, note)
