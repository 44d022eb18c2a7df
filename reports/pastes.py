"""Pasted snapshots in the terminal, and as JSON and CSV."""

from typing import Any

from ..analysis.pastes import ListedPaste, PasteOutcome
from ..analysis.task_costs import TaskCost
from ..models.formats import counted, listed, usd
from ..models.screens import Pasted
from .page.data_files import print_json, write_csv
from .page.terminal import print_table, say

_TOTALS_NAMED = 10
_ID_SHOWN = 8
_HALF_CENT = 0.005
_LABELS = ["Id", "Arm", "Task", "Repeat", "When", "Session", "Total"]
_KEYS = (
    *("snapshot_id", "session_id", "arm", "task", "rep", "moment", "label", "pasted_at", "reported_usd"),
    *("precision_usd", "delta_usd", "delta_precision_usd", "is_lower_bound", "task_usd", "task_precision_usd"),
    *("doubt", "is_replaced"),
)


def print_recorded(totals: list[tuple[float | None, float]], outcome: PasteOutcome, *, is_new: bool) -> None:
    """`totals` has each screen's total and precision."""
    amounts = listed([_amount(*total) for total in totals], _TOTALS_NAMED)
    say(f"{'Recorded' if is_new else 'The store already has'} {counted(len(totals), 'snapshot')}: {amounts}.")
    if old := outcome.replaced:
        merged = f", merged from {old.label}" if old.label else ""
        say(f"It replaces {_described(old)}{merged}.")
        if outcome.pasted:
            undo = f"costreplay forget --snapshot {outcome.pasted.snapshot_id[:_ID_SHOWN]}"
            say(f"If it is a repeat of the task, undo this with `{undo}`, and record it again with a new --rep.")
    for paste, cost in outcome.tasks:
        say(_cost_in_words(paste, cost))


def recorded_data(outcome: PasteOutcome) -> dict[str, Any]:
    """Of a paste from before or after a task. The task given is the one that the paste ends."""
    paste, old, tasks = outcome
    if not (paste and paste.rep):
        return {}
    task, cost = tasks[0] if tasks else (None, None)
    return {
        "snapshot_id": paste.snapshot_id,
        "task": task and task.task,
        "rep": task and task.rep,
        **_cost_data(cost),
        "replaced": old and {"snapshot_id": old.snapshot_id, "reported_usd": old.screen.reported_usd},
    }


def print_pastes(pastes: list[ListedPaste], form: str, *, with_replaced: bool) -> None:
    shown = [paste for paste in pastes if with_replaced or not paste.pasted.is_replaced]
    if form == "json":
        print_json([_row(paste) for paste in shown])
    elif form == "csv":
        write_csv(_KEYS, (list(_row(paste).values()) for paste in shown))
    elif not shown:
        say("The store has no pasted snapshots. `costreplay snapshot` records one.")
    else:
        _print_table([*_LABELS, "Since last", "Task cost"], [_cells(paste) for paste in shown])
        notes = [_cost_in_words(paste.pasted, paste.cost) for paste in shown if paste.cost and _is_marked(paste.cost)]
        if hidden := len(pastes) - len(shown):
            notes.append(f"{counted(hidden, 'snapshot')} that later ones replaced: --all lists them.")
        for note in ["", *notes] if notes else ():
            say(note)


def print_going(going: list[Pasted]) -> None:
    say(f"This removes for good {counted(len(going), 'pasted snapshot')}:")
    _print_table(_LABELS, [_label_cells(paste) for paste in going])


def print_what_changed(earlier: list[Pasted], later: list[Pasted]) -> None:
    was_replaced = {paste.snapshot_id: paste.is_replaced for paste in earlier}
    for paste in later:
        if paste.is_replaced != was_replaced.get(paste.snapshot_id, paste.is_replaced):
            say(f"{_described(paste)}, {'is now replaced by a later one' if paste.is_replaced else 'counts again'}.")


def _print_table(headers: list[str], rows: list[list[str]]) -> None:
    """Without the columns that say nothing."""
    kept = [n for n, header in enumerate(headers) if {row[n] for row in rows} - {"", "1" if header == "Repeat" else ""}]
    names = [place for place, n in enumerate(kept) if headers[n] in ("Id", "Arm", "Task", "When", "Session")]
    print_table([headers[n] for n in kept], ([row[n] for n in kept] for row in rows), text_columns=names)


def _label_cells(paste: Pasted) -> list[str]:
    return [
        paste.snapshot_id[:_ID_SHOWN],
        f"{paste.arm or ''} ({paste.label})".strip() if paste.label else paste.arm or "",
        paste.task or "",
        str(paste.rep or ""),
        paste.moment or "",
        (paste.session_id or "")[:_ID_SHOWN],
        _total(paste),
    ]


def _cells(paste: ListedPaste) -> list[str]:
    pasted, delta, cost = paste
    if pasted.is_replaced:
        return [*_label_cells(pasted), "replaced", ""]
    return [
        *_label_cells(pasted),
        "≥" * delta.is_lower_bound + _amount(delta.delta_usd, delta.delta_precision_usd or 0),
        "" if cost is None else "*" * _is_marked(cost) + _amount(cost.usd, cost.precision_usd),
    ]


def _row(paste: ListedPaste) -> dict[str, Any]:
    pasted, delta, cost = paste
    given = _cost_data(cost)
    return {
        key: given[key]
        if key in given
        else next(getattr(p, key) for p in (pasted, pasted.screen, delta) if hasattr(p, key))
        for key in _KEYS
    }


def _cost_data(cost: TaskCost | None) -> dict[str, Any]:
    return {
        "task_usd": cost and cost.usd,
        "task_precision_usd": cost.precision_usd if cost and cost.usd is not None else None,
        "doubt": cost and (cost.doubt or ("counter-reset" if cost.is_counter_reset else None)),
    }


def _is_marked(cost: TaskCost) -> bool:
    return bool(cost.doubt or cost.is_counter_reset)


def _cost_in_words(paste: Pasted, cost: TaskCost) -> str:
    name = _run_name(paste)
    if cost.usd is None:
        return f"The cost of {name} is unknown: it {cost.reason}."
    amount = _amount(cost.usd, cost.precision_usd)
    if cost.is_counter_reset:
        sentence = f"{name} cost at least {amount}: the total was reset while it ran."
    elif cost.neighbour:
        edge = "from the end" if paste.moment == "after" else "up to the start"
        arm = f"{cost.neighbour.arm} " * (cost.neighbour.arm != (paste.arm or ""))
        sentence = f"{name} cost {amount}, {edge} of {arm}{cost.neighbour.task}."
    else:
        sentence = f"{name} cost {amount}."
    return f"{sentence} Check this: it {cost.reason}." if cost.reason else sentence


def _run_name(paste: Pasted) -> str:
    return " ".join(filter(None, [paste.arm, paste.task, None if paste.rep == 1 else f"(repeat {paste.rep})"]))


def _described(paste: Pasted) -> str:
    return f"{paste.snapshot_id[:_ID_SHOWN]}, the {_total(paste)} from {paste.moment} {_run_name(paste)}"


def _total(paste: Pasted) -> str:
    return _amount(paste.screen.reported_usd, paste.screen.precision_usd)


def _amount(amount: float | None, precision: float) -> str:
    """No more digits than the screens had."""
    return usd(amount, 2 if precision >= _HALF_CENT else 4)
