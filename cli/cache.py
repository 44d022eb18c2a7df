"""`costreplay cache`."""

from ..reports.cache_output import print_cache_json, print_cache_tables
from ..reports.cache_use import cache_use
from ..reports.filters import nothing_matches, untimed_note
from ..reports.terminal import warn
from .filters import BranchOption, LabelOption, ProjectOption, SinceOption, TimezoneOption, UntilOption, parse_filters
from .host import open_store
from .options import JsonOption, NoRefreshOption, StoreOption


def cache(
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    as_json: JsonOption = False,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
) -> None:
    """What the prompt cache had to rebuild, and why.

    It also says whether a five-minute or a one-hour cache suits your pauses.

    \b
    Example:
      costreplay cache --since 20261201
    """
    filters = parse_filters(since, until, timezone, project, branch, label)
    with open_store(store, refresh=not no_refresh) as ledger:
        use, note = cache_use(ledger, filters), untimed_note(ledger, filters)
        if use.bill.is_empty:
            warn(nothing_matches(ledger, filters))
    if as_json:
        print_cache_json(use, note)
    elif not use.bill.is_empty:
        print_cache_tables(use, filters.zone, note)
