"""Words a replay: its changes, the settings that make them, and what it assumes."""

import json
from collections.abc import Iterator

from ...analysis.replay.guesses import SUMMARY_TOKENS, WEIGHT_DOUBT, Weight
from ...analysis.whatif import Options, WhatIf
from ...models.changes import Changes
from ...models.commands import command_line
from ...models.formats import compact, counted, duration, listed, percent, usd
from ..cells import capitalised
from ..meanings import LIFETIME_ASSUMPTIONS
from ..page.blocks import Block, Code, Fold, Items, Note, Paragraph, Text, with_code

SAME_WORK = (
    "A replay assumes that the agent would have done the same work, and cannot say whether it would have been as good. "
    "`costreplay study run` measures that."
)
NO_OPTION = "No setting that was tried would clearly have saved money (at least a cent, and 0.1% of the bill)."
# Claude Code 2.1.358 compacts this far below `autoCompactWindow`, and takes no smaller window than the second.
_COMPACTION_MARGIN, _SMALLEST_WINDOW = 33_000, 100_000
_LIFETIMES = {"5m": "five-minute", "1h": "one-hour"}


def flags(changes: Changes) -> str:
    size, pause = changes.compact_at, changes.fresh_after_seconds
    given = {
        "--compact-at": size and (f"{size // 1000}k" if size % 1000 == 0 else str(size)),
        "--model": changes.model,
        "--subagent-model": changes.subagent_model,
        "--cache-lifetime": changes.lifetime,
        "--subagent-cache-lifetime": changes.subagent_lifetime != changes.lifetime and changes.subagent_lifetime,
        "--fresh-after": pause and f"{pause / 60:g}m",
    }
    words = [word for flag, value in given.items() if value for word in (flag, str(value))]
    return command_line(*words, *(word for name in changes.without_servers for word in ("--without-server", name)))


def setting(changes: Changes) -> str | None:
    """For settings.json. None where no setting makes the change."""
    given = {
        "autoCompactWindow": _window(changes),
        "model": changes.model,
        "env": changes.subagent_model and {"CLAUDE_CODE_SUBAGENT_MODEL": changes.subagent_model},
        "promptCacheTtl": changes.lifetime,
        "subagentPromptCacheTtl": changes.subagent_lifetime,
        "permissions": changes.without_servers and {"deny": [f"mcp__{name}" for name in changes.without_servers]},
    }
    return json.dumps({key: value for key, value in given.items() if value}, ensure_ascii=False)[1:-1] or None


def setting_note(changes: Changes) -> str:
    """With a space before it, and empty if the setting speaks for itself."""
    if not _window(changes):
        return ""
    return f" Claude Code compacts about {_tokens(_COMPACTION_MARGIN)} tokens before that window is full."


def described(changes: Changes) -> str:
    """Such as `compacting at 150k tokens`."""
    parts = [
        changes.compact_at and f"compacting at {_tokens(changes.compact_at)} tokens",
        changes.model and f"using {changes.model}",
        changes.subagent_model and f"using {changes.subagent_model} for subagents",
        changes.lifetime and f"a {_LIFETIMES[changes.lifetime]} cache",
        changes.subagent_lifetime not in (None, changes.lifetime)
        and f"a {_LIFETIMES[changes.subagent_lifetime or '']} cache for subagents",
        changes.fresh_after_seconds and f"a new session after each pause of {duration(changes.fresh_after_seconds)}",
        changes.without_servers and f"doing without {listed(list(changes.without_servers))}",
    ]
    return listed([part for part in parts if isinstance(part, str) and part])


def headline(found: WhatIf) -> str:
    if found.cost_usd is None or found.saving_usd is None:
        return "No request has a price, so nothing can be replayed."
    what = described(found.changes)
    if abs(found.saving_usd) < 5e-5:
        effect = f"changed nothing: the cost stays {usd(found.cost_usd)}"
    else:
        amount = f"{_about(found)}{_dollars(abs(found.saving_usd))}"
        share = percent(abs(found.saving_usd) / found.cost_usd) if found.cost_usd else "all"
        effect = f"saved {amount}" if found.saving_usd > 0 else f"cost {amount} more"
        effect += f" ({share}): {_dollars(found.whatif_usd)} in place of {_dollars(found.cost_usd)}"
    return f"{capitalised(what)} would have {effect}.{range_sentence(found)}{_of_a_model(found.changes)}"


def saving_range(found: WhatIf) -> str:
    low, high = map(_dollars, (found.saving_low_usd, found.saving_high_usd))
    return "" if low == high else f"{low} to {high}"


def range_sentence(found: WhatIf) -> str:
    """With a space before it, and empty if the saving is exact."""
    if not saving_range(found):
        return ""
    low, high = found.saving_low_usd or 0, found.saving_high_usd or 0
    if low >= 0:
        span = f"save {saving_range(found)}"
    elif high <= 0:
        span = f"cost {_dollars(abs(high))} to {_dollars(-low)} more"
    else:
        span = f"save up to {_dollars(high)}, or cost up to {_dollars(-low)} more"
    return f" Depending on what is assumed, it could {span}."


def cautions(found: WhatIf) -> Iterator[str]:
    if (found.saving_low_usd or 0) < 0 < (found.saving_high_usd or 0):
        thrashing = " If a compaction keeps much, the next one follows at once." * bool(found.compactions)
        yield f"It may cost more than it saves.{thrashing}"
    for over in found.overflows:
        if over.window_tokens is None:
            yield f"The largest context of {over.model} is not known, so some requests may not fit it."
        else:
            yield (
                f"{counted(over.requests, 'request')} in {counted(over.sessions, 'session')}, which cost "
                f"{usd(over.cost_usd)}, would not fit the {_tokens(over.window_tokens)} context of {over.model}. They "
                "are priced as if they did. Compacting below that size makes them fit."
            )
    if found.changes.compact_at and not _window(found.changes):
        yield f"Claude Code cannot be set to compact below {_tokens(_SMALLEST_WINDOW - _COMPACTION_MARGIN)} tokens."


def assumptions(found: WhatIf) -> Iterator[str]:
    changes, kept = found.changes, found.kept
    if changes.compact_at:
        basis = f"as your own {kept.compactions:,} did" if kept.compactions else "as those in public transcripts did"
        yield (
            f"The replay adds {counted(found.compactions, 'compaction')}. Each pays to read the conversation, to write "
            f"a summary of {_tokens(SUMMARY_TOKENS)} tokens, and to cache the new context."
        )
        yield (
            f"A compaction keeps or reads again {_tokens(kept.tokens)} tokens of the conversation, {basis}. "
            f"The range allows for {_tokens(kept.tokens // 2)} to {_tokens(2 * kept.tokens)}."
        )
    if changes.model or changes.subagent_model:
        yield (
            "The other model is assumed to use the same tokens. "
            "In practice, it may count tokens differently, and need more or fewer steps."
        )
    if changes.lifetime or changes.subagent_lifetime:
        yield LIFETIME_ASSUMPTIONS
    if changes.fresh_after_seconds:
        yield (
            f"The replay adds {counted(found.new_sessions, 'session')}. At best, each needs nothing from the one "
            f"before. At the low end of the range, each reads {_tokens(2 * kept.tokens)} tokens again."
        )
    yield from map(_of_a_server, found.weights)
    if found.unknown_gaps:
        yield f"{counted(found.unknown_gaps, 'request')} had no time, so any pause before them is not seen."


def option_blocks(options: Options) -> list[Block]:
    """For the usage report."""
    if not options.recommended:
        return [Paragraph(NO_OPTION)]
    overlap = " The savings overlap, so do not add them up." * (len(options.recommended) > 1)
    introduction = Paragraph(with_code(f"These sessions were replayed under other settings.{overlap} {SAME_WORK}"))
    return [introduction, *(_note(option, number) for number, option in enumerate(options.recommended, 1))]


def _note(option: WhatIf, number: int) -> Note:
    line = setting(option.changes)
    effect = f"The cost would have been {usd(option.whatif_usd)}.{range_sentence(option)}{_of_a_model(option.changes)}"
    advice: Text = (
        ["Put ", Code(line), f" in settings.json.{setting_note(option.changes)}"]
        if line
        else with_code("Run `/clear` after a long break.")
    )
    details: list[Text] = [
        *assumptions(option),
        ["To try other values, start from ", Code(f"costreplay whatif {flags(option.changes)}")],
    ]
    size = f"saves {_about(option)}{usd(option.saving_usd)}"
    return Note(
        "note",
        capitalised(described(option.changes)),
        effect,
        advice,
        size,
        [Fold("What this assumes", [Items(details)])],
        label=str(number),
    )


def _window(changes: Changes) -> int | None:
    """The value of `autoCompactWindow`, if Claude Code takes it."""
    window = changes.compact_at and changes.compact_at + _COMPACTION_MARGIN
    return window if window and window >= _SMALLEST_WINDOW else None


def _of_a_model(changes: Changes) -> str:
    return " That is for the same tokens; its work may be worse." * bool(changes.model or changes.subagent_model)


def _of_a_server(weight: Weight) -> str:
    what = "the names of its deferred tools" if weight.is_deferred else "its tool descriptions"
    source = "the probe" if weight.source == "probe" else "the transcripts"
    treated = "count, except at the low end of the range" if weight.source == "probe" else "are left as they were"
    silent = f" Sessions that do not say which servers they had ({weight.silent_sessions:,}) {treated}." * bool(
        weight.silent_sessions
    )
    size = f"about {weight.tokens:,} tokens (±{percent(WEIGHT_DOUBT)}), according to {source}"
    return f"Without {weight.server}, a request loses {what}: {size}.{silent}"


def _about(found: WhatIf) -> str:
    if found.changes.fresh_after_seconds and found.saving_usd == found.saving_high_usd and (found.saving_usd or 0) > 0:
        return "at most "
    return "about " * bool(saving_range(found))


def _dollars(amount: float | None) -> str:
    return usd(amount, 4 if amount and abs(amount) < 0.1 else 2)


def _tokens(count: int) -> str:
    return compact(count).replace(".0", "")
