"""`costreplay limits`."""

import math
from typing import Annotated

import typer

from ..models.errors import InputError
from ..models.filters import Filters
from ..models.periods import utc_now
from .opening import open_reader
from .options import ClientOption, JsonOption, Source, filter_options, with_options


def _account_options(
    timezone: Annotated[
        str | None, typer.Option("--timezone", "-z", metavar="ZONE", help="Such as Asia/Tokyo. Default: the system's.")
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="NAME", help="The account that was merged under this label.")
    ] = None,
    client: ClientOption = None,
) -> Filters:
    """A window belongs to a whole account, so no other filter applies."""
    return filter_options(timezone=timezone, label=label, client=client)


@with_options(filters=_account_options)
def limits(
    *,
    typed_budget: Annotated[
        str | None, typer.Option("--budget", metavar="USD", help="Forecast this month's spend against a budget.")
    ] = None,
    is_strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 if the month or its forecast is over the budget.")
    ] = False,
    filters: Filters,
    as_json: JsonOption = False,
    source: Source,
) -> None:
    """How near you are to your subscription's limits, or to a budget.

    For each window, it shows the use and the reset, when it will fill at this pace, and which sessions used it. The
    readings come from `costreplay statusline`, and from Codex's files. A budget needs none.

    \b
    Examples:
      costreplay limits
      costreplay limits --budget 300 --strict
    """
    from ..analysis.budget import budget_of
    from ..analysis.holdings import mismatch
    from ..analysis.limits import limits_of
    from ..reports.doubts import nothing_matches
    from ..reports.page.data_files import print_json
    from ..reports.page.privacy import shield
    from ..reports.usage.limits_data import limits_json
    from ..reports.usage.limits_terminal import print_limits

    budget_usd = None if typed_budget is None else _dollars(typed_budget)
    if is_strict and budget_usd is None:
        raise InputError("--strict needs --budget")
    with open_reader(source, "spend", "limits") as reader:
        now, client = utc_now(), filters.selection.client
        found = shield(limits_of(reader, now, filters.label, client))
        # A mistyped label would otherwise be within any budget.
        if filters.label is not None and not found.windows and (wrong := mismatch(reader, filters)).kind == "label":
            raise InputError(nothing_matches(wrong))
        budget = None if budget_usd is None else budget_of(reader, budget_usd, now, filters.zone, filters.label, client)
    if as_json:
        print_json(limits_json(found, budget))
    else:
        print_limits(found, budget, now, filters.zone)
    if is_strict and budget and budget.is_over:
        raise typer.Exit(1)


def _dollars(text: str) -> float:
    try:
        amount = float(text.strip().removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise InputError(f"--budget {text!r}: use a number of dollars, such as 300 or 1250.50")
    return amount
