"""Lays a session's requests out for its chart: each takes one slot and each pause a few, however long it was."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ...analysis.session import Request
from ...models.formats import compact, duration, usd
from ...models.periods import Zone
from ..meanings import MISS_CAUSES
from ..page.blocks import Chart, Swatch, series_colour
from ..page.drawing import FONT_SIZE, WIDTH

# Beyond this a request is under a pixel and a half wide, so the chart goes on in another strip.
STRIP_REQUESTS = 520
_MOST_STRIPS = 8
_FEWEST_SLOTS = 12
_AXIS_PIXELS = 66
_MOST_TICKS = 7
_MAIN, _MISS, _SUBAGENT, _COMPACTION, _OTHER = (series_colour(series) for series in (0, 5, 2, 7, 3))

_Mark = dict[str, Any]


def timeline_charts(requests: Sequence[Request], zone: Zone, replayed: Mapping[int, int]) -> list[Chart]:
    """The strips share their scales. `replayed` may have another context for each request, by its id."""
    drawn = [request for request in requests if request.purpose != "remainder"]
    if not drawn:
        return []
    size = math.ceil(len(drawn) / min(math.ceil(len(drawn) / STRIP_REQUESTS), _MOST_STRIPS))
    peak_usd = 1.15 * max(0.01, *(request.cost.usd or 0 for request in drawn))
    scales = {
        "peak_tokens": max(request.context_tokens or 0 for request in drawn) or 1,
        "peak_usd": peak_usd,
        "usd_ticks": _root_ticks(peak_usd),
    }
    firsts = {request.turn_number: request.number for request in reversed(drawn) if request.turn_number}
    charts: list[Chart] = []
    for start in range(0, len(drawn), size):
        strip = drawn[start : start + size]
        part = f", requests {strip[0].number:,} to {strip[-1].number:,}" if size < len(drawn) else ""
        data, slots = _lay_out(strip, set(firsts.values()))
        for request, bar in zip(strip, data["requests"], strict=True):
            bar["replayed"] = replayed.get(request.request_id)
        params = scales | {"slots": slots, "clock": _clock(strip, data["requests"], slots, zone)}
        title, caption = (
            f"Context and cost of each request{part}",
            "Cost is on a square-root scale, so that small costs stay visible.",
        )
        charts.append(Chart("session_timeline", title, data, None, _legend(data), caption, params))
    return charts


def request_description(request: Request) -> str:
    return f"Request {request.number}: {usd(request.cost.usd, 3)}"


def _lay_out(requests: Sequence[Request], openers: set[int]) -> tuple[dict[str, list[_Mark]], float]:
    data: dict[str, list[_Mark]] = {"requests": [], "pauses": [], "prompts": [], "events": []}
    pauses = sum(request.pause_seconds > 0 for request in requests)
    # However many they are, pauses take at most a ninth of the width.
    pause_slots = min(max(len(requests) / 90, 0.5), len(requests) / 8 / max(pauses, 1))
    gap = 0.15 if len(requests) < 150 else 0
    x = 0.0
    for request in requests:
        if seconds := request.pause_seconds:
            label = duration(round(seconds, -2) if seconds >= 7200 else round(seconds / 60) * 60)
            data["pauses"].append(
                {"x": x, "x2": x + pause_slots, "label": label, "about": f"Pause of {label}", "weight": seconds}
            )
            x += pause_slots
        if request.number in openers:
            number = request.turn_number
            data["prompts"].append({"x": x, "label": str(number), "about": f"Prompt {number}", "weight": 0})
        if data["prompts"]:
            data["prompts"][-1]["weight"] += request.cost.usd or 0
        data["requests"].append(_bar(request) | {"x": x + gap / 2, "x2": x + 1 - gap / 2})
        data["events"] += [event | {"x": x + 0.5, "tokens": request.context_tokens} for event in _events(request)]
        x += 1
    slots = max(x, _FEWEST_SLOTS)
    _choose_labels(data["prompts"], slots)
    _choose_labels(data["pauses"], slots)
    return data, slots


def _bar(request: Request) -> _Mark:
    is_subagent = request.agent_id is not None
    is_main = not is_subagent and request.purpose == "turn"
    return {
        "tokens": request.context_tokens,
        "usd": request.cost.usd,
        "is_main": is_main,
        "is_subagent": is_subagent,
        "colour": _MISS if request.miss_cause else _SUBAGENT if is_subagent else _MAIN if is_main else _OTHER,
        "about": request_description(request),
    }


def _events(request: Request) -> list[_Mark]:
    spawn = {"shape": "triangle-up", "colour": _SUBAGENT, "about": "Started a subagent"}
    return [*([spawn] if request.starts_subagent else []), *_cache_events(request)]


def _cache_events(request: Request) -> list[_Mark]:
    if request.follows_compaction:
        about = f"Compacted to {compact(request.context_tokens)} tokens"
        return [{"shape": "triangle-down", "colour": _COMPACTION, "about": about}]
    if request.miss_cause:
        about = f"Cache miss ({MISS_CAUSES[request.miss_cause]}): {usd(request.rebuild_usd)}"
        return [{"shape": "diamond", "colour": _MISS, "about": about}]
    return []


def _choose_labels(marks: list[_Mark], slots: float) -> None:
    """Where labels would collide, the more expensive prompt or the longer pause keeps its own."""
    taken: list[tuple[float, float]] = []
    for mark in sorted(marks, key=lambda mark: -mark["weight"]):
        middle, half = mark["x"] / slots * (WIDTH - _AXIS_PIXELS), FONT_SIZE * (len(mark["label"]) + 0.5) / 4
        mark["fits"] = all(abs(middle - other) >= half + other_half for other, other_half in taken)
        if mark["fits"]:
            taken.append((middle, half))


def _clock(requests: Sequence[Request], bars: list[_Mark], slots: float, zone: Zone) -> dict[str, Any]:
    """Ticks at evenly spaced requests, each with its time, or its number if the transcript has no times."""
    moments = [zone.local(r.requested_at) if r.is_timed and r.requested_at else None for r in requests]
    has_days = len({moment.date() for moment in moments if moment}) > 1
    labels = [
        [f"{moment:%H:%M}", *([f"{moment.day} {moment:%b}"] if has_days else [])] if moment else [f"#{request.number}"]
        for request, moment in zip(requests, moments, strict=True)
    ]
    middles = [(bar["x"] + bar["x2"]) / 2 for bar in bars]
    ticks: dict[float, list[str]] = {}
    for x, label in zip(middles, labels, strict=True):
        if not ticks or (x - max(ticks) >= slots / _MOST_TICKS and label != ticks[max(ticks)]):
            ticks[x] = label
    return {"ticks": list(ticks), "labels": {str(math.floor(x)): label for x, label in ticks.items()}}


def _root_ticks(peak: float) -> list[float]:
    """Round figures about a factor of four apart, which a square-root scale spaces evenly enough."""
    rounds = [digit * 10.0**power for power in range(4, -3, -1) for digit in (5, 2, 1)]
    ticks: list[float] = []
    for value in rounds:
        if peak / 80 <= value <= (ticks[-1] / 3.9 if ticks else peak):
            ticks.append(value)
    return [0, *reversed(ticks)]


def _legend(data: dict[str, list[_Mark]]) -> list[Swatch]:
    colours, shapes = {bar["colour"] for bar in data["requests"]}, {event["shape"] for event in data["events"]}
    entries = {
        Swatch("main conversation", _MAIN): any(bar["is_main"] for bar in data["requests"]),
        Swatch("main conversation, replayed", "var(--text)", "━"): any(bar["replayed"] for bar in data["requests"]),
        Swatch("subagent started", _SUBAGENT, "▲"): "triangle-up" in shapes,
        Swatch("subagent's request", _SUBAGENT, "●"): any(bar["is_subagent"] for bar in data["requests"]),
        Swatch("outside the conversation", _OTHER): _OTHER in colours,
        Swatch("cache miss", _MISS, "◆"): _MISS in colours,
        Swatch("compaction", _COMPACTION, "▼"): "triangle-down" in shapes,
        Swatch("prompt, by number", "var(--muted)", "│"): bool(data["prompts"]),
        Swatch("pause of 5 min or more, not to scale", series_colour(None)): bool(data["pauses"]),
    }
    return [swatch for swatch, is_drawn in entries.items() if is_drawn]
