"""Cache use as terminal tables and JSON."""

from ..models.formats import UNKNOWN, compact, counted, duration, percent, usd, whole
from .cache_use import LIFETIME_ASSUMPTIONS, CacheUse, Lifetimes
from .caveats import cost_cells, json_notes, print_costed_table, print_notes, spend_in_words
from .data_files import print_json
from .periods import Zone, instant
from .terminal import say
from .usage import sum_known

_THREADS = {"main": "main threads", "subagents": "subagents"}
_PAUSES = {300: "5 min to 1 h", 3600: "over 1 h"}


def print_cache_tables(use: CacheUse, zone: Zone, note: str | None) -> None:
    say(_headline(use))
    for lifetimes in use.lifetimes:
        say(_verdict(lifetimes))
    if use.causes:
        _print_causes(use)
        _print_dearest(use, zone)
    if use.turns:
        _print_turns(use)
    if use.pauses:
        _print_pauses(use)
    _print_lifetimes(use)
    print_notes(use.bill, _notes(use, note))


def print_cache_json(use: CacheUse, note: str | None) -> None:
    print_json(
        {
            "cost_usd": use.bill.cost_usd,
            "rebuild_usd": _rebuild_usd(use),
            "unpriced_requests": use.bill.unpriced_requests,
            "is_lower_bound": use.bill.is_lower_bound,
            "causes": [cause._asdict() for cause in use.causes],
            "dearest_misses": [
                miss._asdict() | {"requested_at": instant(miss.requested_at)} for miss in use.dearest_misses
            ],
            "turns": [state._asdict() for state in use.turns],
            "pauses": [pause._asdict() for pause in use.pauses],
            "lifetimes": [lifetimes._asdict() | {"cheaper": lifetimes.cheaper} for lifetimes in use.lifetimes],
            "notes": json_notes(use.bill, _notes(use, note)),
        }
    )


def _rebuild_usd(use: CacheUse) -> float | None:
    return sum_known([cause.rebuild_usd for cause in use.causes])


def _notes(use: CacheUse, note: str | None) -> list[str | None]:
    unknown = sum(lifetimes.unknown_gaps for lifetimes in use.lifetimes)
    gaps = f"It keeps the cache reads of {counted(unknown, 'request')} after a gap of unknown length."
    return [f"{LIFETIME_ASSUMPTIONS} {gaps}" if unknown else LIFETIME_ASSUMPTIONS, note]


def _headline(use: CacheUse) -> str:
    bill = f"a bill of {spend_in_words(use.bill)}"
    if not use.causes:
        return f"There are no cache misses in {bill}."
    misses, rebuild_usd = (
        counted(sum(one.misses for one in use.causes), "cache miss", "cache misses"),
        _rebuild_usd(use),
    )
    if rebuild_usd is None:
        return f"What {misses} cost is unknown."
    unpriced = sum(cause.unpriced_requests for cause in use.causes)
    return f"{misses} cost {''.join(cost_cells(rebuild_usd, unpriced))} of {bill}."


def _verdict(lifetimes: Lifetimes) -> str:
    threads = f"For {_THREADS[lifetimes.thread]}"
    if lifetimes.cheaper is None:
        return f"{threads}, the cheaper lifetime is unknown: no request has a price."
    if lifetimes.cheaper == "neither":
        return f"{threads}, both lifetimes cost the same."
    other = "five-minute" if lifetimes.cheaper == "one-hour" else "one-hour"
    saving = "".join(cost_cells(lifetimes.saving_usd, lifetimes.unpriced_requests))
    return (
        f"{threads}, a {lifetimes.cheaper} cache is {saving} cheaper than a {other} one; "
        f"{percent(lifetimes.one_hour_share)} of what they wrote was for an hour."
    )


def _print_causes(use: CacheUse) -> None:
    rows = [
        [
            one.cause,
            one.thread,
            whole(one.misses),
            compact(one.lost_tokens),
            *cost_cells(one.rebuild_usd, one.unpriced_requests),
        ]
        for one in use.causes
    ]
    total = [
        "Total",
        "",
        whole(sum(cause.misses for cause in use.causes)),
        compact(sum(cause.lost_tokens for cause in use.causes)),
        *cost_cells(_rebuild_usd(use), sum(cause.unpriced_requests for cause in use.causes)),
    ]
    say()
    print_costed_table(["Cause", "Thread", "Misses", "Tokens lost", "Rebuild"], rows, (0, 1), total)


def _print_dearest(use: CacheUse, zone: Zone) -> None:
    rows = [
        [
            miss.title or miss.session_id,
            zone.clock(miss.requested_at)[:10],
            miss.cause,
            duration(miss.idle_seconds),
            miss.waited_for or UNKNOWN,
            *cost_cells(miss.rebuild_usd, miss.rebuild_usd is None),
        ]
        for miss in use.dearest_misses
    ]
    say()
    print_costed_table(["Dearest misses", "Date", "Cause", "Waited", "For", "Rebuild"], rows, (0, 1, 2, 4))


def _print_turns(use: CacheUse) -> None:
    rows = [
        [
            state.cache_state,
            whole(state.turns),
            # A session's first turn follows no pause.
            duration(state.median_idle_seconds) if state.cache_state in ("warm", "expired") else "-",
            compact(state.median_carried_tokens),
            usd(state.rebuild_usd),
            *cost_cells(state.cost_usd, state.unpriced_requests),
        ]
        for state in use.turns
    ]
    say()
    print_costed_table(["Turn began", "Turns", "Median pause", "Median carried", "Rebuild", "Cost"], rows)


def _print_pauses(use: CacheUse) -> None:
    rows = [
        [
            _PAUSES[pause.over_seconds],
            pause.waited_for,
            whole(pause.pauses),
            whole(pause.idle_misses),
            *cost_cells(pause.rebuild_usd, pause.unpriced_requests),
        ]
        for pause in use.pauses
    ]
    say()
    print_costed_table(["Pause", "Waited for", "Pauses", "Idle misses", "Rebuild"], rows, (0, 1))


def _print_lifetimes(use: CacheUse) -> None:
    rows = [
        [
            one.thread,
            lifetime,
            change,
            *cost_cells(cost_usd, one.unpriced_requests, one.is_lower_bound),
        ]
        for one in use.lifetimes
        for lifetime, change, cost_usd in (
            ("as it ran", "", one.cost_usd),
            ("all five-minute", f"{one.misses_added_at_five_minutes:,} more", one.five_minute_usd),
            ("all one-hour", f"{one.misses_avoided_at_one_hour:,} fewer", one.one_hour_usd),
        )
    ]
    say()
    print_costed_table(["Thread", "Lifetime", "Misses", "Cost"], rows, (0, 1))
