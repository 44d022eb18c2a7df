"""Rows for the client's own exact totals: `-p` results and `cost-state` lines."""

from datetime import UTC, datetime

import msgspec
from xxhash import xxh3_64_hexdigest

from .records import Record
from .rows import Place, Tokens, Total, plausible_utc


def from_result(place: Place, record: Record) -> Total:
    usage = record.usage
    main_thread = None
    if usage:
        written_5m, written_1h = usage.writes_by_lifetime()
        main_thread = Tokens(
            model=None,
            input_tokens=usage.input_tokens or 0,
            output_tokens=usage.output_tokens or 0,
            cache_read_tokens=usage.cache_read_input_tokens or 0,
            cache_write_tokens=written_5m + written_1h,
            cache_write_1h_tokens=written_1h,
            web_searches=usage.server_tool_use.web_search_requests if usage.server_tool_use else None,
        )
    # The oldest clients report the main thread alone, and name no model.
    models = [main_thread] if record.model_usage is None and main_thread else _models(record)
    identity = msgspec.json.encode([place[3], record.total_cost_usd, record.duration_ms, models])
    return Total(
        *place,
        total_id=f"{place[3]}/{record.uuid or xxh3_64_hexdigest(identity)}",
        kind="result",
        reported_usd=record.total_cost_usd,
        models=models,
        main_thread=main_thread,
        # An API failure ends with subtype `success` and `is_error` set.
        ending="error" if record.is_error and record.subtype in (None, "success") else record.subtype,
        duration_ms=record.duration_ms,
        is_fast=bool(usage and usage.speed == "fast"),
        is_us_only=bool(usage and usage.inference_geo == "us"),
    )


def from_cost_state(place: Place, record: Record) -> Total:
    started_ms = record.state_started_ms
    return Total(
        *place,
        total_id=f"{place[3]}/{started_ms}/{record.state_cost_usd}",
        kind="cost-state",
        reported_usd=record.state_cost_usd,
        models=_models(record),
        counter_started_at=plausible_utc(datetime.fromtimestamp((started_ms or 0) / 1000, UTC)),
    )


def _models(record: Record) -> list[Tokens]:
    return [
        Tokens(
            model=model,
            input_tokens=total.input_tokens or 0,
            output_tokens=total.output_tokens or 0,
            cache_read_tokens=total.cache_read_input_tokens or 0,
            cache_write_tokens=total.cache_creation_input_tokens or 0,
            cache_write_1h_tokens=total.one_hour_writes,
            web_searches=total.web_search_requests,
            reported_usd=total.cost_usd,
        )
        for model, total in (record.model_usage or {}).items()
    ]
