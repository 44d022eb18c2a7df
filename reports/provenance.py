"""What the usage report and the session report say about their own making."""

from .. import __version__
from ..analysis.overview import Provenance
from ..models.formats import one_line
from .cells import day
from .page.blocks import Items, Strong, Text

_EXPLANATIONS = {
    "agrees": "no gap",
    "no-transcript": "no transcript, so not in this report's total",
    "unpriced-model": "a model that has no price here",
    "scaled-totals": "Claude Code multiplies its totals by a factor",
    "different-rates": "Claude Code used other prices",
    "one-hour-write-pricing": "Claude Code priced one-hour cache writes as five-minute ones",
    "omitted-requests": "requests that transcripts leave out",
    "placeholder-output": "output that transcripts do not fully record",
    "inherited-total": "a total that includes another session's",
    "start-up-agents": "start-up agents filed under another session",
}


def gap_causes(explanation: str) -> str:
    """A reconciliation's `explanation` in words."""
    return "; ".join(_EXPLANATIONS.get(cause) or cause.replace("-", " ") for cause in explanation.split(", "))


def provenance(made: Provenance, is_redacted: bool) -> Items:
    prices = "your own prices, and otherwise the built-in ones" if made.has_own_prices else "list prices"
    items: list[Text] = [
        [
            Strong("Cost "),
            "is recomputed from each request's token counts, and a request counts once however many files hold it. "
            f"It uses {prices} as of {day(made.prices_as_of)}. A client may also make small "
            "requests, such as for titles, that transcripts do not record.",
        ],
        [
            Strong("A cache miss "),
            "is a request that failed to read at least 2,000 tokens, and over 5%, of what the request before it had "
            "cached. Its rebuild is the extra cost of writing those tokens again, instead of reading them.",
        ],
        [Strong("Buckets "), f"are kinds of tool call. They come from the rule set {one_line(made.rule_set, 160)}."],
        [
            Strong("Written by "),
            f"costreplay {__version__}. Dates and times are in {made.zone.name}. Tool output is never included.",
        ],
    ]
    if is_redacted:
        items.append([Strong("Redacted: "), "prompts, titles, commands and paths are removed, and names are numbered."])
    return Items(items)
