"""The doubts that go with a sum of dollars, as marks in a table and as the notes that explain them."""

from collections.abc import Iterable, Sequence

from ..models.formats import LIST_PRICE_NOTE, counted, listed, usd
from .terminal import print_table, say, warn
from .usage import Spend

LOWER_BOUND_MARK = "≥"
UNPRICED_MARK = "*"
_MODELS_NAMED = 5
_LOWER_BOUND_NOTE = "marks a lower bound: some transcripts hold only a placeholder for the output count."


def cost_cells(cost_usd: float | None, unpriced: int, is_lower_bound: bool = False) -> list[str]:
    """The figure and its mark, as the last two cells of a row of `print_costed_table`."""
    mark = UNPRICED_MARK if unpriced else ""
    if cost_usd is None:
        return ["unpriced" if unpriced else usd(None), mark]
    if is_lower_bound:
        # `<$0.01` is an upper bound.
        return [LOWER_BOUND_MARK + usd(cost_usd, 4 if 0 < cost_usd < 0.005 else 2).lstrip("<"), mark]
    return [usd(cost_usd), mark]


def spend_cells(spend: Spend) -> list[str]:
    return cost_cells(spend.cost_usd, spend.unpriced_requests, spend.is_lower_bound)


def spend_in_words(spend: Spend) -> str:
    if spend.cost_usd is None:
        return f"an unknown sum{UNPRICED_MARK}"
    return f"{'at least ' if spend.is_lower_bound else ''}{usd(spend.cost_usd)}{spend_cells(spend)[1]}"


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


def print_notes(spend: Spend, notes: Iterable[str | None] = ()) -> None:
    """Under a table."""
    say()
    if spend.unpriced_requests:
        say(f"{UNPRICED_MARK} Warning: {_unpriced(spend)}")
    if spend.is_lower_bound:
        say(f"{LOWER_BOUND_MARK} {_LOWER_BOUND_NOTE}")
    for note in filter(None, [*notes, LIST_PRICE_NOTE]):
        say(note)


def json_notes(spend: Spend, notes: Iterable[str | None] = ()) -> list[str]:
    """Also warns on stderr of what is unpriced, since a pipeline may keep only the figures."""
    if spend.unpriced_requests:
        warn(f"warning: {_unpriced(spend)}")
    unpriced = f"Warning: {_unpriced(spend)}" if spend.unpriced_requests else None
    return list(filter(None, [unpriced, *notes, LIST_PRICE_NOTE]))


def warn_of_notes(spend: Spend, notes: Iterable[str | None] = ()) -> None:
    """For CSV, which has no place for them."""
    unpriced = f"warning: {_unpriced(spend)}" if spend.unpriced_requests else None
    for note in filter(None, [unpriced, *notes, LIST_PRICE_NOTE]):
        warn(note)


def _unpriced(spend: Spend) -> str:
    return (
        f"costs leave out {counted(spend.unpriced_requests, 'unpriced request')} to "
        f"{listed(spend.unpriced_models, _MODELS_NAMED)}; see `costreplay prices --help`."
    )
