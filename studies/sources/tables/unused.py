"""Finds the columns that look like tokens or cost and are not read, and asks about those that bear on the result."""

import re
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ....models.errors import InputError
from ....models.formats import listed
from ....models.manifest import Manifest, Source
from .amounts import is_number, readings
from .currency import CURRENCY, currencies_in, other_currency_named
from .dollars import as_plain_metric, other_currency, quoted
from .table import Columns, is_inside, words

WRITES = ("cache_write_5m_tokens", "cache_write_1h_tokens")
# What a column may hold, where its name tells no more.
TOKENS, COST = "tokens", "cost_usd"
_READ, _INPUT, _OUTPUT = "cache_read_tokens", "input_tokens", "output_tokens"

# Rates, limits and times; and figures that are made from the counts, or are part of one.
_NO_AMOUNT = re.compile(
    r"\b(rate|ratio|pct|percent\w*|share|max|limit|budget|cap|window|peak|ttl|ms|secs?|seconds?|latency|time|bytes|chars|id"
    r"|version|equiv\w*|per (s|min\w*|m|mtok|million|1k|1m|token))\b"
)
_MONEY = re.compile(r"cost|\b(prices?|usd|dollars?|spend|spent|bill|billing|charges?|charged|fees?)\b")
# What makes `EUR` in a name a unit.
_AMOUNT = re.compile(r"amount|total|sum|[(\[]|^[^_ ]*$", re.IGNORECASE)
_SIDE = r"(?:(?:usage|total|billed|uncached|fresh|n|num) )*"
_COUNT = re.compile(
    rf"token|cache|\b([km]?toks?|ephemeral)\b|^{_SIDE}(in|out|input|output|prompt|completion|reasoning|thinking)$"
)
# The first that matches.
_GUESSES = (
    (_INPUT, r"uncached|non ?cached|cache miss"),
    (WRITES[1], r"(cache|ephemeral|write).*\b1 ?h"),
    (WRITES[0], r"cache.*(writ|creat)|(writ|creat).*cache|ephemeral|\bwrite\b"),
    (_READ, r"cache|\bread\b"),
    (_OUTPUT, r"output|completion|\bout\b"),
    (_INPUT, r"input|prompt|\bin\b"),
)
_MOST_NAMED = 8


class Unused(NamedTuple):
    column: str
    # Our name for what it seems to hold.
    guess: str


def unused_columns(columns: Columns, fields: dict[str, str], metrics: dict[str, str]) -> list[Unused]:
    """Without those that add nothing: all zeros, a copy of a column that is read, or a sum of such columns."""
    numbers_of = cache(partial(_numbers, columns))
    unused: list[Unused] = []
    for column, cells in columns.items():
        if not (guess := _guess(column, next(iter(cells.values()), None))) or is_inside(column, fields.values()):
            continue
        # An entry of `metrics` is a measure of its own, unless it is cached tokens that the sums then lack.
        if column in metrics.values() and (guess not in (_READ, *WRITES) or _is_filled(guess, fields)):
            continue
        numbers = numbers_of(column)
        # A count that never passes 1 is a flag or a share.
        is_sizeable = any(number > (guess != COST) for found in numbers.values() for number in found)
        sums = ([numbers_of(fields[n]) for n in names if n in fields] for names in _explanations(guess, column, fields))
        if is_sizeable and not any(_is_sum(numbers, parts) for parts in sums):
            unused.append(Unused(column, guess))
    return unused


def unsure_figures(unused: list[Unused]) -> set[str]:
    """The figures made from tokens that would be short, if these columns hold what they seem to."""
    guesses = {entry.guess for entry in unused} - {COST}
    figures = {"cost_usd"} if guesses else set[str]()
    figures |= {"token_equiv"} if guesses - {_OUTPUT} else set[str]()
    return figures | ({"cache_write_tokens"} if guesses.intersection(WRITES) else set[str]())


def bearing_on_result(
    unused: list[Unused], manifest: Manifest, fields: dict[str, str], metrics: dict[str, str]
) -> list[Unused]:
    metric = manifest.metric
    if metric == "cache_write_tokens" and metric not in metrics and metric not in fields:
        return [entry for entry in unused if entry.guess in WRITES]
    if metric in metrics or metric in fields:
        return []
    if metric == "token_equiv":
        return [entry for entry in unused if entry.guess not in (COST, _OUTPUT)]
    if metric == "total_tokens":
        return [entry for entry in unused if entry.guess != COST]
    if metric != "cost_usd":
        return [entry for entry in unused if entry.guess == {"reported_usd": COST}.get(metric, metric)]
    if "metric" in manifest.model_fields_set or fields.keys() >= {"model", _INPUT, _OUTPUT}:
        return unused
    # With no cost, the first of these is compared instead.
    if "reported_usd" in fields:
        return []
    is_about_tokens = "token_equiv" not in fields and (_INPUT in fields or not (metrics or "gold" in fields))
    return [entry for entry in unused if entry.guess == COST or is_about_tokens]


def question(
    unused: list[Unused], path: Path, columns: Columns, fields: dict[str, str], source: Source, key: str
) -> InputError:
    """Its lines repeat what the source has under the same key, so that they can replace it."""
    names = [entry.column for entry in unused]
    lines = [
        f"{key}: {path} has {listed(list(map(repr, names)), _MOST_NAMED)}, which may hold tokens or cost that the "
        "comparison would leave out."
    ]
    foreign = {
        e.column: why for e in unused[:_MOST_NAMED] if e.guess == COST and (why := other_currency(columns, e.column))
    }
    mapped: dict[str, str] = {}
    for column, guess in unused:
        if guess != TOKENS and column not in foreign and not _is_filled(guess, fields):
            mapped.setdefault(guess, column)
    if "reported_usd" in fields and not mapped.keys() - {COST}:
        mapped = {COST: fields["reported_usd"]}
    if mapped:
        entries = {name: column for name, column in source.columns if column} | mapped
        pairs = ", ".join(f"{name} = {quoted(column)}" for name, column in entries.items())
        renamed = listed([f"{column!r} to {name}" for name, column in mapped.items()], _MOST_NAMED)
        lines += [f"If this is what they hold, rename {renamed}, or write in the source:", f"  columns = {{ {pairs} }}"]
        lines += [f"For one-hour writes, the name is {WRITES[1]}."] * (WRITES[0] in mapped)
        lines += [f"If {_INPUT} includes the cached tokens, add: input_includes_cache = true"] * (_READ in mapped)
    else:
        why = f", since it is not in US dollars ({foreign[names[0]]})" if names[0] in foreign else ""
        lines += [f"To compare {names[0]!r} as a plain number{why}:", as_plain_metric(names[0])]
    ignored = ", ".join(map(quoted, [*source.ignore_columns, *names]))
    return InputError("\n".join([*lines, "To leave them out, write in the source:", f"  ignore_columns = [{ignored}]"]))


def _guess(column: str, first_cell: object) -> str | None:
    """A path's last step says most: `budget.spent_usd` is no limit, and `billing.cached` is no amount of money."""
    spaced, last = (" ".join(words(name)) for name in (column, column.rpartition(".")[2]))
    if _NO_AMOUNT.search(last) or "output tokens details" in spaced:
        return None
    is_priced = "$" in column or (currencies_in(first_cell) and is_number(first_cell))
    if is_priced or (_MONEY.search(last) and not last.endswith("tokens")):
        return COST
    if _COUNT.search(last) or (_COUNT.search(spaced) and not _MONEY.search(spaced)):
        return next((name for name, pattern in _GUESSES if re.search(pattern, spaced)), TOKENS)
    return COST if _MONEY.search(spaced) or (_AMOUNT.search(column) and other_currency_named(column)) else None


def _is_filled(guess: str, fields: dict[str, str]) -> bool:
    return guess in fields or (guess == WRITES[0] and "cache_write_tokens" in fields)


def _explanations(guess: str, column: str, fields: dict[str, str]) -> list[list[str]]:
    """The sets of fields whose sum a column of this kind may be."""
    if guess == COST:
        return [["cost_usd"], ["reported_usd"]]
    writes: list[str] = ["cache_write_tokens"] if "cache_write_tokens" in fields else list(WRITES)
    if guess in WRITES:
        return [[guess], writes]
    cached = [_READ, *writes]
    if guess == _READ:
        return [[_READ], cached] if "read" not in column.casefold() else [[_READ]]
    if guess == _OUTPUT:
        return [[_OUTPUT]]
    return [[_INPUT], [_INPUT, *cached], [_INPUT, _OUTPUT], [_INPUT, _OUTPUT, *cached]]


def _is_sum(numbers: dict[int, set[float]], parts: list[dict[int, set[float]]]) -> bool:
    """A row that lacks only some of the parts tells nothing either way."""
    for row, own in numbers.items():
        known = [part[row] for part in parts if row in part]
        if not 0 < len(known) < len(parts) and own.isdisjoint(map(sum, product(*known))):
            return False
    return True


def _numbers(columns: Columns, column: str) -> dict[int, set[float]]:
    """What each cell may mean, by row. `12k` is no number to us, but is plainly an amount."""
    cells = columns.get(column, {})
    return {row: found for row, cell in cells.items() if (found := _meanings(cell))}


def _meanings(cell: object) -> set[float]:
    if isinstance(cell, str) and re.fullmatch(
        r"[~≈<>]? ?[\d.,]+ ?([km]|tokens?)", CURRENCY.sub("", cell), re.IGNORECASE
    ):
        return {float("inf")}
    return set() if isinstance(cell, bool) else set(readings(str(cell)).values())
