"""The settings that a replay can change, and their sizes and times as people type them."""

import re
from typing import Literal, NamedTuple

from .errors import InputError
from .privacy import Model, Server

Lifetime = Literal["5m", "1h"]

_TOKENS = re.compile(r"(\d{1,3}(?:[,_ ]\d{3})+|\d{1,12}(?:\.\d{1,6})?) ?([km]?)", re.ASCII)
_TIME = re.compile(r"(\d{1,9}(?:\.\d{1,6})?) ?(s|sec|seconds?|m|min|mins|minutes?|h|hr|hours?|d|days?)", re.ASCII)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_FEWEST_TOKENS = 1000


class Changes(NamedTuple):
    compact_at: int | None = None
    model: Model | None = None
    subagent_model: Model | None = None
    # For main threads, and for subagents.
    lifetime: Lifetime | None = None
    subagent_lifetime: Lifetime | None = None
    fresh_after_seconds: float | None = None
    without_servers: tuple[Server, ...] = ()


def parse_tokens(text: str, flag: str) -> int:
    found = _TOKENS.fullmatch(text.strip().lower())
    tokens = round(float(re.sub("[,_ ]", "", found[1])) * {"": 1, "k": 1e3, "m": 1e6}[found[2]]) if found else 0
    if not _FEWEST_TOKENS <= tokens <= 10**12:
        least = f"at least {_FEWEST_TOKENS:,}" if 0 < tokens < _FEWEST_TOKENS else "a number of"
        raise InputError(f"{flag} {text!r}: give {least} tokens, such as 150k or 150000")
    return tokens


def parse_seconds(text: str, flag: str) -> float:
    if not ((found := _TIME.fullmatch(text.strip().lower())) and float(found[1])):
        raise InputError(f"{flag} {text!r}: give a time with its unit, such as 60m or 2h")
    return float(found[1]) * _SECONDS[found[2][0]]
