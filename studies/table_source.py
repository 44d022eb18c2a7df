"""The `table` source: a row is a run."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..ledger.prices import PriceBook
from ..models.errors import InputError
from ..models.manifest import Manifest, Source
from .cells import dig, is_unknown, shown, to_bool, to_name, to_names, to_text
from .runs import Call, Run, token_equiv
from .table import Row, Table
from .table_columns import AMOUNTS, Cells, find_columns, nearest, wishes
from .table_files import read_table
from .table_numbers import OTHER_CURRENCY, is_number

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)
_SUMMARY = re.compile(r"\b((sub)?totals?|sum|summe|gesamt\w*|average|avg|mean|median|overall)\b", re.IGNORECASE)
_WRITES = ("cache_write_5m_tokens", "cache_write_1h_tokens")


def table_runs(
    path: Path, source: Source, manifest: Manifest, key: str, prices: PriceBook, notify: Callable[[str], None]
) -> list[Run]:
    """`key` is how messages name the source: `study.toml: sources[2]`."""
    wished_fields, wished_metrics = wishes(source, manifest, key)
    table = read_table(path, source, key, {wish.column for wish in [*wished_fields.values(), *wished_metrics.values()]})
    _require_rows(table, key)
    fields, metrics = find_columns(table, wished_fields), find_columns(table, wished_metrics)
    _require_names(table, fields, source, key)
    _drop_summaries(table, fields, notify)
    _require_rows(table, key)
    _settle_cache_columns(table, fields, key, notify)
    cells = Cells(table, fields, metrics)
    _note_currency(table, cells, notify)
    runs: list[Run] = []
    repeats = Counter[tuple[str | None, str, str]]()
    for row in table.rows:
        run = _identified(row, cells, source, f"{path.name}, row {row.number}")
        repeats[run.setting, run.arm, run.task] += 1
        if run.rep == "":
            run.rep, run.is_numbered = repeats[run.setting, run.arm, run.task], False
        _describe(run, row, cells)
        _measure(run, row, cells, prices)
        runs.append(run)
    return runs


def _require_rows(table: Table, key: str) -> None:
    if not table.rows:
        raise InputError(f"{key}: {table.path} holds no runs; a table has named columns and a row for each run")


def _require_names(table: Table, fields: dict[str, str], source: Source, key: str) -> None:
    if "arm" not in fields and not source.arm:
        raise InputError(
            f"{key}: {table.path} has no column 'arm'; {nearest('arm', table.names())}\n"
            'Name the column with columns = { arm = "..." }, or give all its runs one arm with arm = "..."'
        )
    if "task" not in fields and "size" not in fields:
        raise InputError(
            f"{key}: {table.path} has no column 'task'; {nearest('task', table.names())}\n"
            'Name the column with columns = { task = "..." }'
        )


def _drop_summaries(table: Table, fields: dict[str, str], notify: Callable[[str], None]) -> None:
    """Totals anywhere, and notes under the table. A task may be called `sum`, but then its row has an arm too."""
    naming = [column for column in (fields.get("arm"), fields.get("task", fields.get("size"))) if column is not None]
    last_full = max((row.number for row in table.rows if len(_filled(row)) > 1), default=float("inf"))
    kept: list[Row] = []
    for row in table.rows:
        names = ["" if (name := dig(row.cells, column)) is None else str(name).strip() for column in naming]
        labels = [name for name in names if _TOTAL.fullmatch(name)]
        if not all(names):
            labels += [cell for cell in _filled(row)[:1] + names if isinstance(cell, str) and _SUMMARY.search(cell)]
        if labels:
            notify(f"{table.path}, row {row.number}: passed over {shown(labels[0])} as a row of totals")
        elif row is table.rows[0] and _gives_units(row, names):
            notify(f"{table.path}, row {row.number}: passed over a row of units")
        elif row.number > last_full and not all(names):
            notify(f"{table.path}, row {row.number}: passed over a note under the table")
        else:
            kept.append(row)
    table.rows = kept


def _gives_units(row: Row, names: list[str]) -> bool:
    return not any(names) and not any(map(is_number, _filled(row)))


def _filled(row: Row) -> list[Any]:
    return [value for value in row.cells.values() if value not in (None, "")]


def _settle_cache_columns(table: Table, fields: dict[str, str], key: str, notify: Callable[[str], None]) -> None:
    """Most of a run's tokens are cached ones, so a cost that leaves them out must not do so in silence."""
    is_computed = "cost_usd" not in fields and "input_tokens" in fields
    if "cache_write_tokens" in fields and not fields.keys() & _WRITES:
        fields[_WRITES[0]] = fields["cache_write_tokens"]
        if is_computed:
            notify(f"{key}: {fields[_WRITES[0]]!r} is priced as five-minute writes; if not, map {_WRITES[1]} to it")
    unused = [name for name in table.names() if "cache" in name.casefold() and name not in fields.values()]
    if is_computed and unused and not ("cache_read_tokens" in fields and fields.keys() & _WRITES):
        notify(
            f"{key}: costs leave out the column {unused[0]!r}; if it holds tokens, "
            f"map cache_read_tokens, {_WRITES[0]} or {_WRITES[1]} to it"
        )


def _note_currency(table: Table, cells: Cells, notify: Callable[[str], None]) -> None:
    for column in filter(None, map(cells.fields.get, ("cost_usd", "reported_usd"))):
        if sign := OTHER_CURRENCY.search(" ".join(map(str, cells.all_of(column)))):
            notify(f"{table.path}, column {column!r}: amounts in {sign[0]} are shown as dollars, with no conversion")


def _identified(row: Row, cells: Cells, source: Source, origin: str) -> Run:
    arm = cells.read(row, "arm", to_name) or source.arm
    task = cells.read(row, "task", to_name) if "task" in cells.fields else to_name(cells.amount(row, "size"))
    if arm is None or task is None:
        column = cells.fields["arm"] if arm is None else cells.fields.get("task") or cells.fields["size"]
        raise cells.mistake(row, column, f"it is empty, and every run needs {'an arm' if arm is None else 'a task'}")
    rep = cells.read(row, "rep", _to_rep)
    return Run(cells.read(row, "setting", to_name) or source.setting, arm, task, "" if rep is None else rep, origin)


def _to_rep(value: Any) -> int | str | None:
    name = None if is_unknown(value) else to_name(value)
    number = re.fullmatch(r"(\d{1,18})([.,]0{1,2})?", name or "")
    return int(number[1]) if number else name


def _to_reason(value: Any) -> str | None:
    try:
        return "Marked as discarded in its table." if to_bool(value) else None
    except ValueError:
        return to_text(value)


def _describe(run: Run, row: Row, cells: Cells) -> None:
    for name in ("kind", "model", "client_version", "answer"):
        setattr(run, name, cells.read(row, name, to_text))
    run.passed = cells.read(row, "passed", to_bool)
    run.discarded = cells.read(row, "discarded", _to_reason)
    run.started_at = cells.time(row, "started_at")
    run.ranking = cells.read(row, "ranking", to_names)
    for name in ("gold", "servers"):
        setattr(run, name, cells.read(row, name, lambda value: None if is_unknown(value) else to_names(value)))
    run.tool_calls, tools = cells.calls(row)
    run.calls = None if tools is None else [Call(tool, bucket="") for tool in tools]


def _measure(run: Run, row: Row, cells: Cells, prices: PriceBook) -> None:
    for name in AMOUNTS:
        setattr(run, name, cells.amount(row, name))
    run.metrics = {name: cells.metric(row, name) for name in cells.metrics}
    run.input_tokens, run.output_tokens = cells.count(row, "input_tokens"), cells.count(row, "output_tokens")
    # A table with no such column has no such tokens; an empty cell in one is unknown.
    read, short, long = (cells.count(row, n) if n in cells.fields else 0 for n in ("cache_read_tokens", *_WRITES))
    run.cache_read_tokens = read if "cache_read_tokens" in cells.fields else None
    if short is None or long is None:
        return
    run.cache_write_tokens = short + long if cells.fields.keys() & _WRITES else None
    if run.input_tokens is None or read is None:
        return
    if "token_equiv" not in cells.fields:
        run.token_equiv = token_equiv(run.input_tokens, short + long, read)
    if "cost_usd" in cells.fields or run.output_tokens is None or run.model is None:
        return
    if (rate := prices.rate_now(run.model)) is None:
        run.unpriced_models = [run.model]
        return
    unwritten = run.input_tokens * rate.input + run.output_tokens * rate.output + read * rate.read
    run.cost_usd = (unwritten + short * rate.write_5m + long * rate.write_1h) / 1e6
    run.short_cache_usd = (unwritten + (short + long) * rate.write_5m) / 1e6
