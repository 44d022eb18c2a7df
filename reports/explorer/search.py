"""The explorer's search."""

import re

from ...analysis.search import Found, Hit
from ..cells import session_name
from ..page.blocks import Block, Entry, Field, Go, Marked, Muted, Page, Paragraph, Section, Strong
from ..search import damage, excerpt, summary, where
from .frame import Frame, View, saves, session_place, to_prompt, to_request


def search_view(found: Found | None, frame: Frame, part: int, can_show_more: bool) -> View:
    asked, has_output = frame.value("q"), bool(frame.value("output"))
    fields = [
        Field("q", "Text to find", asked, "search"),
        *frame.filter_fields(),
        Field("output", "Tool output too", frame.value("output"), "checkbox"),
    ]
    page = Page("Search", "Find what was typed, run or answered in any session.", subtitle=frame.subtitle)
    if found:
        blocks: list[Block] = [_entry(hit, asked, frame, number) for number, hit in enumerate(found.hits, 1)]
        if found.has_more and can_show_more:
            blocks.append(Paragraph(Go("Show more", frame.here.having(part=part + 1).at(f"match-{len(blocks)}"))))
        sections = [Section("Where was it said?", blocks)] if blocks else []
        page = Page("Search", summary(found, has_output), damage(found), sections=sections, subtitle=frame.subtitle)
    return View(page, "search", [frame.form(fields, "Search")], saves(frame.to("report")))


def _entry(hit: Hit, asked: str, frame: Frame, number: int) -> Entry:
    session = session_place(hit.session_id)
    place = (
        to_request(session.having(whole=1), hit.request_id, hit.call_id)
        if hit.request_id
        else to_prompt(session, hit.turn_number)
    )
    before, match, after = (re.sub(r"\s+", " ", part) for part in excerpt(hit, asked))
    title = [Strong(hit.kind.capitalize()), " in ", Go(session_name(hit.session_id, hit.title, 70), place)]
    return Entry(
        "hit", title, (), Muted(where(hit, frame.filters.zone)), f"match-{number}", [before, Marked(match), after]
    )
