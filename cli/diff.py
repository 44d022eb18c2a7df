"""`costreplay diff`."""

from typing import Annotated

import typer

from ..models.errors import InputError
from ..models.filters import Filters
from ..models.periods import Days, days_before, parse_date, parse_days
from .opening import open_reader
from .options import JsonOption, Source, with_options


@with_options()
def diff(
    *,
    first: Annotated[
        str | None, typer.Argument(metavar="[A]", help="The period before: a day, a month, or FIRST..LAST.")
    ] = None,
    second: Annotated[str | None, typer.Argument(metavar="[B]", help="The period after.")] = None,
    at: Annotated[
        str | None,
        typer.Option(
            "--at",
            metavar="DATE",
            help="Compare the days from DATE to today with as many before. --since and --until move the outer ends.",
        ),
    ] = None,
    filters: Filters,
    as_json: JsonOption = False,
    source: Source,
) -> None:
    """What changed in spend between two periods, and whether that may be chance.

    \b
    Examples:
      costreplay diff 2026-11 2026-12
      costreplay diff 14d..8d 7d..yesterday --project shop
      costreplay diff --at 2026-12-08
    """
    from ..analysis.change import SUBJECTS, change_between
    from ..analysis.holdings import mismatch
    from ..reports.doubts import nothing_matches
    from ..reports.page.privacy import shield
    from ..reports.page.terminal import warn
    from ..reports.usage.change import span
    from ..reports.usage.change_command import print_change, print_change_json

    if at is not None and first is None:
        before, after = _around(at, filters)
    elif at is None and first is not None and second is not None:
        before, after = _named(first, second, filters)
    else:
        raise InputError("give either two periods, as in `costreplay diff 2026-11 2026-12`, or --at DATE")
    with open_reader(source, *SUBJECTS, names_files=not filters.project) as reader:
        change = change_between(reader, filters, before, after)
        if is_empty := change.before.bill.spend.is_empty and change.after.bill.spend.is_empty:
            why = mismatch(reader, filters._replace(since=None, until=None))
            neither = f"There are no requests in {span(before)} or in {span(after)}."
            if why.days:
                warn(f"{neither} There are some from {why.days[0]} to {why.days[1]}.")
            else:
                warn(nothing_matches(why) if why.kind or why.passed is None else neither)
    if as_json:
        print_change_json(shield(change))
    elif not is_empty:
        print_change(shield(change))


def _named(first: str, second: str, filters: Filters) -> tuple[Days, Days]:
    if filters.since or filters.until:
        raise InputError("the two periods give the dates; --since and --until go only with --at")
    before, after = (parse_days(text, "the period", filters.zone) for text in (first, second))
    if before.overlaps(after):
        raise InputError(f"{first} and {second} share days; give two periods that do not")
    return before, after


def _around(at: str, filters: Filters) -> tuple[Days, Days]:
    day = parse_date(at, "--at", zone=filters.zone)
    after = Days(day, filters.until or filters.zone.today())
    if after.length < 1:
        raise InputError(f"--at {day} is after {f'--until {filters.until}' if filters.until else 'today'}")
    before = Days(filters.since or days_before(day, after.length), days_before(day, 1))
    if before.first >= day:
        raise InputError(
            f"--at {day} leaves no day before it{f', with --since {filters.since}' if filters.since else ''}"
        )
    return before, after
