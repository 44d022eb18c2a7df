"""The doubts that go with a sum of dollars: its marks, and the sentences that explain them in every kind of output."""

from collections.abc import Iterable, Iterator, Sequence

from ..analysis.holdings import Mismatch
from ..analysis.spend import Bill, Cost
from ..models.formats import counted, listed, one_line, price_note, usd
from .page.terminal import print_table, say, warn

LOWER_BOUND_MARK = "≥"
LOWER_BOUND_KEY = f'{LOWER_BOUND_MARK} means "at least".'
UNPRICED_MARK = "*"

_MOST_NAMED = 5
_MOST_VALUES = 8
_PLURALS = {
    "client": "clients",
    "project": "projects",
    "branch": "branches",
    "label": "labels",
    "model": "models",
    "session": "sessions",
}


def marked(cost: Cost) -> str:
    """The figure, with `≥` if it is a lower bound."""
    if cost.usd is None:
        return "unpriced" if cost.unpriced_requests else usd(None)
    # `<$0.01` is an upper bound.
    return (
        LOWER_BOUND_MARK + usd(cost.usd, 4 if 0 < cost.usd < 0.005 else 2).lstrip("<")
        if cost.is_lower_bound
        else usd(cost.usd)
    )


def cost_cells(cost: Cost) -> list[str]:
    """The last two cells of a row of `print_costed_table`."""
    return [marked(cost), UNPRICED_MARK if cost.unpriced_requests else ""]


def in_words(cost: Cost) -> str:
    """For a sentence that the notes follow."""
    figure = "an unknown sum" if cost.usd is None else marked(cost).replace(LOWER_BOUND_MARK, "at least ")
    return figure + cost_cells(cost)[1]


def unpriced_note(bill: Bill) -> str | None:
    requests, models = (
        counted(bill.cost.unpriced_requests, "unpriced request"),
        listed(bill.unpriced_models, _MOST_NAMED),
    )
    return f"costs leave out {requests} to {models}; see `costreplay prices --help`." if models else None


def shortfalls(bill: Bill) -> Iterator[str]:
    """Why the cost is a lower bound."""
    if bill.placeholder_requests:
        yield f"The transcripts may record too little output for {counted(bill.placeholder_requests, 'request')}."
    if bill.missing_subagents:
        yield f"The total leaves out {counted(bill.missing_subagents, 'subagent')} with no transcript."
    if bill.unread_lines:
        yield f"{counted(bill.unread_lines, 'line')} that may record a request could not be read."
    if bill.unread_files:
        yield f"{counted(bill.unread_files, 'file')} could not be read."
    if bill.short_sessions:
        reported, excess = (usd(each, 3 if (each or 0) < 1 else 2) for each in (bill.reported_usd, bill.unrecorded_usd))
        yield (
            f"Claude Code's own total for {counted(bill.short_sessions, 'session')} is {reported}, "
            f"of which {excess} is in no transcript."
        )


def scope_notes(bill: Bill) -> Iterator[str]:
    """What the total covers that a reader may not expect it to, or does not."""
    if bill.merged:
        labels = listed([one_line(part.label, 64) for part in bill.merged], _MOST_NAMED)
        merged = in_words(Cost.total(part.cost for part in bill.merged)).rstrip(UNPRICED_MARK)
        yield f"This includes {merged} merged from other stores: {labels}."
    if 0 < bill.codex_requests < bill.recorded.requests:
        yield f"Of the total, {in_words(Cost(bill.codex_usd))} is Codex's."
    if bill.second_hand_models:
        yield f"The price of {listed(bill.second_hand_models, _MOST_NAMED)} is not from OpenAI's own list."
    if len(bill.projects) > 1:
        paths = listed([one_line(project, 200) for project in bill.projects], _MOST_NAMED)
        yield f"This covers {len(bill.projects)} projects: {paths}. Give a whole path to choose one."
    if bill.untimed_requests:
        yield f"The dates leave out {counted(bill.untimed_requests, 'request')} of unknown time."


def without_codex(bill: Bill, what: str) -> str | None:
    """For a figure that rests on Claude's cache lifetimes, models or settings."""
    if not bill.codex_requests:
        return None
    requests = f"{counted(bill.codex_requests, 'request')} ({in_words(Cost(bill.codex_usd))})"
    return f"Not computed for Codex's {requests}: {what}."


def print_costed_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[str]],
    text_columns: Sequence[int] = (0,),
    total: Sequence[str] | None = None,
) -> None:
    """Rows have one cell more than `headers`, for a mark. It gets a column only if some row has one."""
    rows = list(rows)
    if any(row[-1] for row in [*rows, total or [""]]):
        print_table([*headers, ""], rows, text_columns, total)
    else:
        print_table(headers, [row[:-1] for row in rows], text_columns, total and total[:-1])


def print_notes(bill: Bill, notes: Iterable[str | None] = ()) -> None:
    """Under a table."""
    say()
    if unpriced := unpriced_note(bill):
        say(f"{UNPRICED_MARK} Warning: {unpriced}")
    if reasons := " ".join(shortfalls(bill)):
        say(f"{LOWER_BOUND_KEY} {reasons}")
    for note in filter(None, [*notes, *scope_notes(bill), price_note(bill.has_own_prices)]):
        say(note)


def json_notes(bill: Bill, notes: Iterable[str | None] = ()) -> list[str]:
    """Also warns on stderr of what is unpriced, since a pipeline may keep only the figures."""
    if unpriced := unpriced_note(bill):
        warn(f"warning: {unpriced}")
    sentences = [
        unpriced and f"Warning: {unpriced}",
        *shortfalls(bill),
        *notes,
        *scope_notes(bill),
        price_note(bill.has_own_prices),
    ]
    return list(filter(None, sentences))


def warn_of_notes(bill: Bill, notes: Iterable[str | None] = ()) -> None:
    """For CSV, which has no place for them."""
    for note in json_notes(bill, notes)[bool(bill.unpriced_models) :]:
        warn(note)


def nothing_matches(found: Mismatch) -> str:
    """Names what the store has instead."""
    if found.passed is None:
        return "The store holds no requests."
    if found.kind:
        holder = f"With {found.passed.flags}, the store" if found.passed.flags else "The store"
        names, plural = listed([one_line(name, 60) for name in found.names], _MOST_VALUES), _PLURALS[found.kind]
        instead = f"{holder} has {f'these {plural}: {names}' if names else f'no {plural}'}."
    elif found.days:
        instead = f"Without the dates, there are requests from {found.days[0]} to {found.days[1]}."
    else:
        instead = "Without the dates, there are only requests of unknown time."
    return f"No requests match {found.filters.flags}. {instead}"
