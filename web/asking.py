"""Reads what an address asks for."""

from collections.abc import Mapping
from typing import TypeVar

from ..models.changes import Changes, parse_seconds, parse_tokens
from ..models.clients import ALL_CLIENTS, CLAUDE_CODE, CODEX
from ..models.errors import InputError
from ..models.filters import Filters
from ..models.periods import Zone, parse_date

Query = Mapping[str, str]
Choice = TypeVar("Choice", bound=str)


def filters_of(query: Query, zone: Zone) -> Filters:
    since = parse_date(query["since"], "From", zone=zone) if "since" in query else None
    until = parse_date(query["until"], "To", is_end=True, zone=zone) if "until" in query else None
    if since and until and since > until:
        raise InputError(f"the first day, {since}, is after the last, {until}")
    names = (query.get(name) for name in ("project", "branch", "label", "model"))
    return Filters(since, until, zone, *names)._replace(
        client=choice_of(query, "client", CLAUDE_CODE, CODEX, ALL_CLIENTS)
    )


def changes_of(query: Query) -> Changes:
    lifetime, of_subagents = (choice_of(query, name, "5m", "1h") for name in ("lifetime", "subagent_lifetime"))
    return Changes(
        parse_tokens(query["compact_at"], "--compact-at") if "compact_at" in query else None,
        query.get("other_model"),
        query.get("subagent_model"),
        lifetime,  # pyright: ignore[reportArgumentType]
        of_subagents or lifetime,  # pyright: ignore[reportArgumentType]
        parse_seconds(query["fresh_after"], "--fresh-after") if "fresh_after" in query else None,
        tuple(filter(None, map(str.strip, query.get("without_server", "").split(",")))),
    )


def choice_of(query: Query, name: str, *choices: Choice) -> Choice | None:
    if name in query and query[name] not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}")
    return next((choice for choice in choices if choice == query.get(name)), None)


def number_of(query: Query, name: str, most: int = 10**9) -> int | None:
    if (text := query.get(name)) is None:
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 25 and 1 <= int(text) <= most):
        raise InputError(f"{name} must be a whole number from 1 to {most:,}")
    return int(text)
