"""`whatif` as a form, with the saving at each size of compaction."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...analysis.spend import Bill
from ...analysis.whatif import Options, WhatIf
from ...models.changes import Changes
from ...models.errors import InputError
from ...models.formats import compact, usd, whole
from ..cells import session_name, spend_caveat
from ..doubts import without_codex
from ..meanings import NO_REPLAY
from ..page.blocks import Block, Chart, Code, Field, Go, Items, Page, Paragraph, Place, Section, Table, Text, with_code
from ..usage.whatif import (
    NO_OPTION,
    SAME_WORK,
    assumptions,
    cautions,
    headline,
    option_blocks,
    saving_range,
    setting,
    setting_note,
)
from .frame import Frame, View, session_place

_LIFETIMES = ("5m", "1h")


def savings_place(frame: Frame, changes: Changes) -> Place:
    return frame.to(
        "savings",
        compact_at=changes.compact_at,
        other_model=changes.model,
        subagent_model=changes.subagent_model,
        lifetime=changes.lifetime,
        subagent_lifetime=changes.subagent_lifetime,
        fresh_after=changes.fresh_after_seconds and f"{changes.fresh_after_seconds / 60:g}m",
        without_server=",".join(changes.without_servers) or None,
    )


def savings_view(found: WhatIf | Options, curve: Sequence[WhatIf], bill: Bill, frame: Frame) -> View:
    if bill.spend.is_empty:
        return frame.nothing("Savings", "savings")
    left_out = without_codex(bill, NO_REPLAY) or ""
    if bill.is_all_codex:
        return frame.view(Page("Savings", left_out, subtitle=frame.subtitle), "savings")
    if isinstance(found, WhatIf):
        answer, sections = " ".join([headline(found), *cautions(found)]), _replayed(found)
    else:
        answer = headline(found.recommended[0]) if found.recommended else NO_OPTION
        sections = [Section("Which settings would have saved?", option_blocks(found), "options", "Options")]
    if curve:
        sections.insert(0, Section("At which size should it compact?", _curve(curve, frame), "curve", "Compaction"))
    page = Page(
        "Savings", answer, f"{left_out} {spend_caveat(bill)}".strip(), sections=sections, subtitle=frame.subtitle
    )
    return frame.view(
        page, "savings", frame.form([replace(one, value=frame.value(one.name)) for one in _fields()], "Replay")
    )


def in_the_forms_words(error: InputError) -> InputError:
    """A replay's errors start with the flag of `whatif` that is at fault."""
    flag, rest = re.split(r"(?=[ :]|$)", str(error), maxsplit=1)
    labels = {field.name: field.label for field in _fields()}
    name = "other_model" if flag == "--model" else flag.removeprefix("--").replace("-", "_")
    # The form has no field for a probe's file.
    rest = rest.replace("as --probe", "to `costreplay whatif --probe`")
    return InputError(f"“{labels[name]}”{rest}") if name in labels else error


def _fields() -> list[Field]:
    families = ("haiku", "sonnet", "opus")
    return [
        Field("compact_at", "Compact at", hint="such as 150k"),
        Field("other_model", "Use the model", choices=families, hint="as it ran"),
        Field("subagent_model", "Subagents' model", choices=families, hint="as it ran"),
        Field("lifetime", "Cache lifetime", kind="select", choices=_LIFETIMES, hint="as it ran"),
        Field("subagent_lifetime", "Subagents' cache lifetime", kind="select", choices=_LIFETIMES, hint="the same"),
        Field("fresh_after", "New session after a pause of", hint="such as 60m"),
        Field("without_server", "Without the servers", hint="names, with commas"),
    ]


def _replayed(found: WhatIf) -> list[Section]:
    line = setting(found.changes)
    where = f" in settings.json.{setting_note(found.changes)}"
    advice: list[Block] = [Paragraph(["To make this change, put ", Code(line), where])] if line else []
    rows: list[list[Text]] = [
        [
            Go(session_name(one.session_id, one.title), session_place(one.session_id)),
            usd(one.cost_usd),
            usd(one.whatif_usd),
        ]
        for one in found.sessions
    ]
    affected = Section(
        "Which sessions would differ most?", [Table(["Session", "As it ran", "Replayed"], rows)], "sessions", "Sessions"
    )
    assumed = [Items([*assumptions(found), with_code(SAME_WORK)]), *advice]
    return [
        *([affected] if rows else []),
        Section("What does the replay assume?", assumed, "assumptions", "Assumptions"),
    ]


def _curve(curve: Sequence[WhatIf], frame: Frame) -> list[Block]:
    if not (known := [point for point in curve if point.saving_usd is not None]):
        return [Paragraph("No request has a price.")]
    points = [
        {
            "tokens": point.changes.compact_at,
            "usd": point.saving_usd,
            "low": point.saving_low_usd,
            "high": point.saving_high_usd,
            "about": f"At {compact(point.changes.compact_at)} tokens: {usd(point.saving_usd)}",
        }
        for point in known
    ]
    rows: list[list[Text]] = [
        [
            Go(compact(point.changes.compact_at), savings_place(frame, point.changes)),
            usd(point.saving_usd),
            saving_range(point),
            whole(point.compactions),
        ]
        for point in known
    ]
    # A size that thrashes can lose many times what any saves, which would flatten the rest.
    top = 1.1 * max(0.01, *(abs(point.saving_high_usd or 0) for point in known))
    bottom = max(-top / 2, min(0, *(1.1 * (point.saving_low_usd or 0) for point in known)))
    return [
        Chart(
            "savings_curve",
            "Saving, in US dollars",
            {"points": points},
            Table(["Compact at", "Saving", "Range", "More compactions"], rows),
            caption="The band is the range, which depends on what is assumed. It is cut off far below zero.",
            params={"domain": [bottom, top], "ticks": [point["tokens"] for point in points]},
            links={
                str(drawn["about"]): savings_place(frame, point.changes)
                for drawn, point in zip(points, known, strict=True)
            },
        )
    ]
