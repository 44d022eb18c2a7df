"""Moves the store's tool calls to the buckets that another rule set gives them."""

from collections import defaultdict

from ..models.errors import InputError
from ..models.moves import Move, MovedCall, Rebucketing
from ..models.rules import base_of
from .rule_history import RuleSet
from .writer import Writer


def reclassify(writer: Writer, new: RuleSet, *, old: RuleSet | None = None, apply: bool) -> Rebucketing:
    """What moves between two rule sets; `old` defaults to the one in force. With `apply`, `new` comes into force."""
    classifier = new.classifier()
    old_classifier = old.classifier() if old else None
    cost_before = writer.rows("store/total_cost")[0]["cost_usd"]
    calls = writer.rows("store/distinct_calls")
    labels = {call["signature"]: classifier.label_row(call) for call in calls}
    changes = {
        call["signature"]: (before, labels[call["signature"]].bucket)
        for call in calls
        for before in [old_classifier.label_row(call).bucket if old_classifier else call["bucket"]]
        if before != labels[call["signature"]].bucket
    }
    old = old or writer.rules.active
    moves = _moves(writer, changes, old.buckets) if changes else []
    if apply:
        writer.use_rules(new, labels)
    used = {name for label in labels.values() for name in (label.rule, *(part.rule for part in label.parts))}
    return Rebucketing(
        old_rules=old.name,
        new_rules=new.name,
        is_applied=apply,
        calls=sum(call["calls"] for call in calls),
        moves=moves,
        unused_rules=[name for name in classifier.user_rule_names if calls and name not in used],
        cost_before_usd=cost_before,
        cost_after_usd=writer.rows("store/total_cost")[0]["cost_usd"],
    )


def apply_upgrade(writer: Writer, upgraded: RuleSet) -> None:
    try:
        result = reclassify(writer, upgraded, apply=True)
    except InputError as error:
        writer.rules.activate(writer.rules.active)
        writer.host.notify(
            f"this release has new default rules, but yours do not hold with them, so the old ones stay:\n{error}"
        )
        return
    if moved := sum(len(move.calls) for move in result.moves):
        writer.host.notify(
            f"this release has new default rules: {moved:,} of {result.calls:,} calls "
            f"moved to another bucket, and no cost changed. Now using {upgraded.name}; see `costreplay rules`."
        )


def _moves(writer: Writer, changes: dict[int, tuple[str, str]], old_buckets: list[str]) -> list[Move]:
    """`changes` has the old and the new bucket, by the signature of the call."""
    moved: dict[tuple[str, str], list[MovedCall]] = defaultdict(list)
    for row in writer.rows("store/calls_with_signatures", signatures=" ".join(map(str, changes))):
        moved[changes[row.pop("signature")]].append(MovedCall(**row))
    moves = [
        Move(old, new, base_of(new) not in map(base_of, old_buckets), calls) for (old, new), calls in moved.items()
    ]
    return sorted(moves, key=lambda move: (-len(move.calls), move.old_bucket, move.new_bucket))
