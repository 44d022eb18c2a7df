"""How figures and names are written, in every kind of output."""

import re

UNKNOWN = "unknown"
LIST_PRICE_NOTE = "Dollars are list-price equivalents, which a subscriber does not pay."

_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
# Control characters, those that reorder the text around them, and those that UTF-8 or XML cannot hold.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def price_note(has_own_prices: bool) -> str:
    return "Dollars rest on your own price file; `costreplay prices` shows it." if has_own_prices else LIST_PRICE_NOTE


def usd(amount: float | None, places: int = 2) -> str:
    if amount is None:
        return UNKNOWN
    if 0 < amount < 0.5 * 10**-places:
        return f"<${10**-places:.{places}f}"
    return f"{'-' if round(amount, places) < 0 else ''}${abs(amount):,.{places}f}"


def whole(amount: float | None) -> str:
    return UNKNOWN if amount is None else f"{amount:,.0f}"


def compact(amount: float | None) -> str:
    """`12.3k`, for where a column is narrow."""
    if amount is None:
        return UNKNOWN
    for unit, size in (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if abs(amount) >= size * 0.99995:
            return f"{amount / size:.1f}{unit}"
    return f"{amount:.0f}"


def size(byte_count: int | None) -> str:
    if byte_count is None:
        return "–"
    figure = compact(byte_count).replace("B", "G")
    return f"{figure} B" if figure.isdigit() else f"{figure[:-1]} {figure[-1]}B"


def percent(fraction: float | None, places: int = 0) -> str:
    if fraction is None:
        return UNKNOWN
    return "<1%" if places == 0 and 0 < fraction < 0.005 else f"{fraction:.{places}%}"


def times(ratio: float | None) -> str:
    """Three significant figures or so: `0.965`, `1.036`, `2.71`, `12.3`."""
    if ratio is None:
        return UNKNOWN
    return f"{ratio:.3f}" if 0.001 <= ratio < 2 else f"{ratio:.2f}" if 2 <= ratio < 10 else f"{ratio:.3g}"


def more_or_less(ratio: float | None) -> str:
    """`13% more` or `7% less`."""
    if ratio is None:
        return UNKNOWN
    change = abs(ratio - 1)
    return f"{change:,.{1 if 0.0005 <= change < 0.0095 or 0.99 < change < 1 else 0}%} {'less' if ratio < 1 else 'more'}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for unit, size, from_seconds in (("days", 86400, 172800), ("h", 3600, 7200), ("min", 60, 120)):
        if seconds >= from_seconds:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{round(seconds, 1):g} s"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def listed(names: list[str], most: int | None = None) -> str:
    """`a, b and c`, or `a, b and 4 more`."""
    if most and len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def visible(text: str) -> str:
    """Text from a transcript, with whatever could drive a terminal or break a picture spelled out."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def one_line(text: str, width: int) -> str:
    words = visible(" ".join(text[: 20 * width].split()))
    return words if len(words) <= width else f"{words[: width - 1].rstrip()}…"


def id_start(session_id: str) -> str:
    """Enough to name a session. Codex's ids start with the time, so those of one minute share eight characters."""
    return session_id[: 13 if _TIMED_ID.match(session_id) else 8]
