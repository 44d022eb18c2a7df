"""Estimates the tokens of a tool's schema, and prices them."""

import json
import math
from typing import Any

from ...ledger.prices import Rate
from .results import Cost, ToolWeight

TOKEN_ESTIMATE = "characters / 4, rounded up"


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text) / 4)


def weigh_tool(server: str, tool: dict[str, Any], rate: Rate | None) -> ToolWeight:
    """Only what reaches the model counts: output schemas, annotations and icons stay in the client."""
    definition = compact_json(
        {
            "name": f"mcp__{server}__{tool['name']}",
            "description": tool.get("description") or "",
            "input_schema": tool["inputSchema"],
        }
    )
    tokens = estimate_tokens(definition)
    return ToolWeight(tool["name"], len(definition), tokens, cost_per_request(tokens, rate))


def cost_per_request(tokens: int, rate: Rate | None) -> Cost | None:
    if rate is None:
        return None
    return Cost(*(round(tokens * usd / 1e6, 12) for usd in (rate.read, rate.write_5m, rate.write_1h)))
