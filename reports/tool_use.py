"""Tool calls by bucket, tool and MCP server, with the share of the bill that their results are allotted."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..models.formats import UNKNOWN
from .filters import Filters
from .usage import Spend, sum_known, total_spend

if TYPE_CHECKING:
    from ..ledger.ledger import Ledger
    from ..sql.database import Row

OUTCOMES = ("ok", "error", "denied", "rejected", "unavailable", "unanswered")
ALLOCATION_NOTE = (
    "Tool calls are not billed one by one, so these dollars are an allocation: "
    "what each thing cost when it entered the context and at every later read."
)
SOURCE_MEANINGS = {
    "output": "the model's replies, written and read again",
    "prefix": "system prompt, tool schemas, instructions",
    "rebuilds": "writing again what the cache had lost",
    "prompts": "what was typed, and subagents' briefs",
    "summary": "compaction and its summaries",
    "inherited": "context that a fork or resume began with",
    "advisor": "requests to an advisor model",
    "web": "fees for web searches",
    "unrecorded": "billed, but in no conversation",
    "carried-in": "context from requests that are filtered out",
}


class Calls(NamedTuple):
    """`cost_usd` leaves out calls made by unpriced models, and is None if that is all of them."""

    name: str
    outcomes: dict[str, int]
    result_bytes: int | None
    cost_usd: float | None
    unpriced_calls: int

    @property
    def calls(self) -> int:
        return sum(self.outcomes.values())

    @property
    def ran(self) -> int:
        """A call that was stopped is an attempt, not use."""
        return self.outcomes["ok"] + self.outcomes["error"]


class Share(NamedTuple):
    source: str
    cost_usd: float


class UnknownCommand(NamedTuple):
    program: str | None
    calls: int
    example: str | None


class ToolUse(NamedTuple):
    """Each list is dearest first. `total` and `other_shares` sum to `bill`."""

    rule_set: str
    bill: Spend
    total: Calls
    buckets: list[Calls]
    tools: list[Calls]
    servers: list[Calls]
    other_shares: list[Share]
    unknown_commands: list[UnknownCommand]
    # With any of these, counts of calls are lower bounds.
    unreadable_lines: int


def tool_use(ledger: "Ledger", filters: Filters, most_unknown: int = 10) -> ToolUse:
    bill = total_spend(ledger, filters)
    rows = ledger.rows("tools/shares")
    calls = [row for row in rows if row["source"] is None]
    buckets = _calls_by("bucket", calls)
    return ToolUse(
        ledger.rules.active.name,
        bill,
        add_up_calls("Total", buckets),
        buckets,
        _calls_by("tool_name", calls),
        _calls_by("mcp_server", [row for row in calls if row["mcp_server"]]),
        [Share(row["source"], row["cost_usd"]) for row in rows if row["source"]],
        [UnknownCommand(**row) for row in ledger.rows("tools/unknown_commands", most=most_unknown)],
        ledger.row("tools/unreadable_lines")["lines"],
    )


def add_up_calls(name: str, groups: Sequence[Calls]) -> Calls:
    sizes = [group.result_bytes for group in groups if group.result_bytes is not None]
    return Calls(
        name,
        {outcome: sum(group.outcomes[outcome] for group in groups) for outcome in OUTCOMES},
        sum(sizes) if sizes or not groups else None,
        sum_known([group.cost_usd for group in groups]),
        sum(group.unpriced_calls for group in groups),
    )


def _calls_by(column: str, rows: Sequence["Row"]) -> list[Calls]:
    gathered: dict[str, list[Calls]] = defaultdict(list)
    for row in rows:
        outcomes = {outcome: row["calls"] if outcome == row["outcome"] else 0 for outcome in OUTCOMES}
        gathered[row[column] or UNKNOWN].append(
            Calls("", outcomes, row["result_bytes"], row["cost_usd"], row["unpriced_calls"])
        )
    groups = [add_up_calls(name, parts) for name, parts in gathered.items()]
    return sorted(groups, key=lambda group: (-(group.cost_usd or 0), -group.calls, group.name))
