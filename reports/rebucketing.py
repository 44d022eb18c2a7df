"""What moved between two rule sets, in words and as JSON."""

from typing import Any

from ..models.formats import UNKNOWN, counted, id_start, one_line, usd, whole
from ..models.moves import Move, Rebucketing
from .doubts import LOWER_BOUND_MARK
from .page.terminal import print_table, say, terminal_width


def rebucketing_data(result: Rebucketing, has_calls: bool) -> dict[str, Any]:
    return {
        "moved": [
            {"from": move.old_bucket, "to": move.new_bucket, "calls": len(move.calls), "usd": move.usd}
            | {"unpriced_calls": move.unpriced_calls, "examples": move.examples}
            | ({"each_call": [call._asdict() for call in move.calls]} if has_calls else {})
            for move in result.moves
        ],
        "calls": result.calls,
        "rule_set": result.new_rules,
        "dry_run": not result.is_applied,
        "cost_before_usd": result.cost_before_usd,
        "cost_after_usd": result.cost_after_usd,
    }


def print_rebucketing(result: Rebucketing, has_calls: bool) -> None:
    moved = sum(len(move.calls) for move in result.moves)
    say(f"From the rule set {result.old_rules} to {result.new_rules}:")
    say(f"{whole(moved)} of {counted(result.calls, 'call')} {'moved' if result.is_applied else 'would move'}.")
    for move in result.moves:
        say()
        novelty = " (a new bucket)" * move.is_new_bucket
        say(f"{move.old_bucket} -> {move.new_bucket}{novelty}: {counted(len(move.calls), 'call')}, {_cost(move)}")
        if has_calls:
            _print_calls(move)
        for example in () if has_calls else move.examples:
            print(f"    {one_line(example, terminal_width() - 4)}")
    say()
    if result.cost_before_usd != result.cost_after_usd:
        say(f"Total cost changed from {usd(result.cost_before_usd, 6)} to {usd(result.cost_after_usd, 6)}.")
    else:
        say(f"Total cost is unchanged: {usd(result.cost_after_usd)}.")
    if not result.is_applied:
        say("This is a preview: the rules in force stay as they are.")


def _cost(move: Move) -> str:
    if move.usd is None:
        return "whose cost is unknown"
    return f"whose results cost {LOWER_BOUND_MARK * bool(move.unpriced_calls)}{usd(move.usd, 4 if move.usd < 1 else 2)}"


def _print_calls(move: Move) -> None:
    rows = [
        [
            f"{call.called_at:%Y-%m-%d %H:%M}" if call.called_at else UNKNOWN,
            id_start(call.session_id),
            usd(call.usd, 4),
            one_line(call.subject, 500),
        ]
        for call in move.calls
    ]
    print_table(["Time (UTC)", "Session", "Cost", "Call"], rows, text_columns=(0, 1, 3))
