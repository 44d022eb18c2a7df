"""Cache use as terminal tables and JSON."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from ...analysis.cache import CacheUse, Cause, Lifetimes
from ...analysis.spend import Bill, Cost
from ...models.formats import UNKNOWN, compact, counted, duration, percent, usd, whole
from ...models.periods import Zone, instant
from ..doubts import cost_cells, in_words, json_notes, print_costed_table, print_notes, without_codex
from ..meanings import CACHE_STATES, LIFETIME_ASSUMPTIONS, MISS_CAUSES, NO_LIFETIMES
from ..page.data_files import print_json
from ..page.terminal import say

_THREADS = {"main": "main conversations", "subagents": "subagents"}
_PAUSES = {300: "5 min to 1 h", 3600: "over 1 h"}
_WAITED_FOR = {"person": "a person", "tool": "a tool", "model": "the model"}
_PROMPTS_KEY = (
    "Pause and Earlier tokens are medians. Earlier tokens are the conversation before the prompt. "
    "A new session is partly warm if another one has cached the same instructions. "
    "Prompts that led to no request are left out."
)


def print_cache_tables(use: CacheUse, bill: Bill, zone: Zone) -> None:
    say(_headline(use, bill))
    for lifetimes in use.lifetimes:
        say(_verdict(lifetimes))
    if use.causes:
        _print_causes(use)
        _print_dearest(use, zone)
    if use.turns:
        _print_turns(use)
    if use.pauses:
        _print_pauses(use)
    if use.lifetimes:
        _print_lifetimes(use)
    print_notes(bill, _notes(use, bill))


def print_cache_json(use: CacheUse, bill: Bill) -> None:
    print_json(
        {
            "cost_usd": bill.cost.usd,
            "rebuild_usd": use.misses().rebuild.usd,
            "unpriced_requests": bill.cost.unpriced_requests,
            "is_lower_bound": bill.cost.is_lower_bound,
            "causes": [_flat(cause) for cause in use.causes],
            "dearest_misses": [
                _flat(miss) | {"title": miss.title and miss.title[:200], "requested_at": instant(miss.requested_at)}
                for miss in use.dearest_misses
            ],
            "turns": [_flat(state) for state in use.turns],
            "pauses": [_flat(pause) for pause in use.pauses],
            "lifetimes": [_flat(lifetimes) | {"cheaper": lifetimes.cheaper} for lifetimes in use.lifetimes],
            "notes": json_notes(bill, _notes(use, bill)),
        }
    )


def _flat(row: Struct) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in asdict(row).items():
        if isinstance(value, Cost):
            flat |= {f"{name}_usd": value.usd, "unpriced_requests": value.unpriced_requests}
            flat |= {"is_lower_bound": value.is_lower_bound} if name == "cost" else {}
        else:
            flat[name] = value
    return flat


def _notes(use: CacheUse, bill: Bill) -> list[str | None]:
    is_compared = use.lifetimes or not bill.codex_requests
    return [_assumptions(use) if is_compared else None, without_codex(bill, NO_LIFETIMES)]


def _assumptions(use: CacheUse) -> str:
    gaps = f" The pause before {counted(use.unknown_gaps, 'request')} is of unknown length, and is taken to be short."
    return LIFETIME_ASSUMPTIONS + (gaps if use.unknown_gaps else "")


def _headline(use: CacheUse, bill: Bill) -> str:
    lost, of_bill = use.misses(), f"a bill of {in_words(bill.cost)}"
    if not lost.misses:
        return f"There are no cache misses in {of_bill}."
    misses = counted(lost.misses, "cache miss", "cache misses")
    if lost.rebuild.usd is None:
        return f"What {misses} cost is unknown."
    return f"{misses} cost {in_words(lost.rebuild)} of {of_bill}."


def _verdict(lifetimes: Lifetimes) -> str:
    threads = f"For {_THREADS[lifetimes.thread]}"
    if lifetimes.cheaper is None:
        return f"{threads}, the cheaper lifetime is unknown: no request has a price."
    if lifetimes.cheaper == "neither":
        return f"{threads}, both lifetimes cost the same."
    other = "five-minute" if lifetimes.cheaper == "one-hour" else "one-hour"
    saving = in_words(Cost(lifetimes.saving_usd, lifetimes.cost.unpriced_requests))
    return (
        f"{threads}, a {lifetimes.cheaper} cache is {saving} cheaper than a {other} one. "
        f"They used the one-hour cache for {percent(lifetimes.one_hour_share)} of their writes. "
        f"Using only the {lifetimes.cheaper} one would have {_against_what_ran(lifetimes)}."
    )


def _against_what_ran(lifetimes: Lifetimes) -> str:
    if (saving := lifetimes.saving_on_what_ran_usd) is None:
        return "had an unknown effect"
    amount = in_words(Cost(abs(saving), lifetimes.cost.unpriced_requests))
    return "changed nothing" if abs(saving) < 0.005 else f"saved {amount}" if saving > 0 else f"cost {amount} more"


def _print_causes(use: CacheUse) -> None:
    def figures(one: Cause) -> list[str]:
        return [whole(one.misses), compact(one.lost_tokens), *cost_cells(one.rebuild)]

    rows = [[MISS_CAUSES[one.cause], one.thread, *figures(one)] for one in use.causes]
    _ask("Why was the cache lost?")
    headers = ["Cause", "Thread", "Misses", "Tokens lost", "Rebuild"]
    print_costed_table(headers, rows, (0, 1), ["Total", "", *figures(use.misses())])
    say("Rebuild is the extra cost of writing the lost tokens to the cache again.")


def _print_dearest(use: CacheUse, zone: Zone) -> None:
    rows = [
        [
            miss.title or miss.session_id,
            zone.clock(miss.requested_at)[:10],
            MISS_CAUSES[miss.cause],
            duration(miss.idle_seconds),
            _WAITED_FOR.get(miss.waited_for or "", UNKNOWN),
            *cost_cells(Cost(miss.rebuild_usd, miss.rebuild_usd is None)),
        ]
        for miss in use.dearest_misses
    ]
    _ask("Which misses cost most?")
    print_costed_table(["Session", "Date", "Cause", "Pause", "Waited for", "Rebuild"], rows, (0, 1, 2, 4))


def _print_turns(use: CacheUse) -> None:
    rows = [
        [
            CACHE_STATES[state.cache_state] + " (new session)" * is_first,
            whole(state.turns),
            "-" if is_first else duration(state.median_idle_seconds),
            compact(state.median_carried_tokens),
            usd(state.rebuild_usd),
            *cost_cells(state.cost),
        ]
        for state in use.turns
        for is_first in [state.cache_state in ("shared", "cold")]
    ]
    _ask("Was the cache warm when each prompt began?")
    print_costed_table(["Cache", "Prompts", "Pause", "Earlier tokens", "Rebuild", "Cost"], rows)
    say(_PROMPTS_KEY)


def _print_pauses(use: CacheUse) -> None:
    rows = [
        [
            _PAUSES[pause.over_seconds],
            _WAITED_FOR.get(pause.waited_for, pause.waited_for),
            whole(pause.pauses),
            whole(pause.idle_misses),
            *cost_cells(pause.rebuild),
        ]
        for pause in use.pauses
    ]
    _ask("What did long pauses cost?")
    print_costed_table(["Pause", "Waited for", "Pauses", "Misses", "Rebuild"], rows, (0, 1))


def _print_lifetimes(use: CacheUse) -> None:
    rows = [
        [
            one.thread,
            lifetime,
            change,
            *cost_cells(one.cost.of(cost_usd)),
        ]
        for one in use.lifetimes
        for lifetime, change, cost_usd in (
            ("as it ran", "", one.cost.usd),
            ("all five-minute", f"{one.misses_added_at_five_minutes:,} more", one.five_minute_usd),
            ("all one-hour", f"{one.misses_avoided_at_one_hour:,} fewer", one.one_hour_usd),
        )
    ]
    _ask("Which cache lifetime is cheaper?")
    print_costed_table(["Thread", "Lifetime", "Misses", "Cost"], rows, (0, 1))


def _ask(question: str) -> None:
    say()
    say(question)
