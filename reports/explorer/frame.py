"""What every page of the explorer has: its tabs, its filters, and the places that it can lead to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...analysis.listings import Part
from ...models.filters import Filters
from ...models.formats import LIST_PRICE_NOTE
from ..page.blocks import Block, Field, Form, Go, Page, Paragraph, Place, Span, Text, with_code

FILTERS = ("since", "until", "project", "branch", "model", "label", "client")
_TABS = {
    "": "Overview",
    "sessions": "Sessions",
    "tools": "Tools",
    "cache": "Cache",
    "savings": "Savings",
    "search": "Search",
    "studies": "Studies",
}


@dataclass(frozen=True)
class View:
    page: Page
    # The page whose tab is marked.
    tab: str
    forms: Sequence[Form] = ()
    saves: Sequence[Go] = ()
    # It updates by itself when the store changes.
    is_live: bool = False
    # It asks for itself again in a moment.
    is_waiting: bool = False


class Frame(NamedTuple):
    """The view that was asked for, and the values that its filters can take."""

    here: Place
    filters: Filters
    choices: Mapping[str, Sequence[str]] = {}

    def to(self, page: str, **values: object) -> Place:
        """With the same filters."""
        return Place(page).having(**{name: getattr(self.filters, name) for name in FILTERS} | values)

    def value(self, name: str) -> str:
        return dict(self.here.query).get(name, "")

    @property
    def tabs(self) -> list[Go]:
        return [Go(name, self.to(page)) for page, name in _TABS.items()]

    def filter_fields(self) -> list[Field]:
        given = {name: str(getattr(self.filters, name) or "") for name in FILTERS}
        names = {"project": "Project", "branch": "Branch", "model": "Model", "label": "Label", "client": "Client"}
        return [
            Field("since", "From", given["since"], "date"),
            Field("until", "To", given["until"], "date"),
            *(
                Field(name, label, given[name], choices=self.choices.get(name, ()), hint="all")
                for name, label in names.items()
                if given[name] or len(self.choices.get(name, ())) >= {"label": 1, "client": 2}.get(name, 0)
            ),
        ]

    def form(self, fields: Sequence[Field], button: str) -> Form:
        """It keeps what else was asked for, and starts again at the first part."""
        return Form(self.here.having(part=None, **dict.fromkeys(field.name for field in fields)), fields, button)

    def view(self, page: Page, tab: str, *forms: Form) -> View:
        """With the filters, which also choose what is saved."""
        return View(page, tab, [self.form(self.filter_fields(), "Filter"), *forms], saves(self.to("report")))

    @property
    def subtitle(self) -> Text:
        return [Go("Clear the filters", self.here.having(part=None, **dict.fromkeys(FILTERS)))] * bool(
            self.filters.flags
        )

    def nothing(self, title: str, tab: str) -> View:
        if self.filters.flags:
            page = Page(title, "No requests match these filters.", subtitle=self.subtitle)
            return View(page, tab, [self.form(self.filter_fields(), "Filter")], is_live=True)
        advice = (
            "Work with Claude Code, and its sessions appear here by themselves. `costreplay ingest PATH` reads "
            f"transcripts from any other folder, and `costreplay demo` writes sample reports. {LIST_PRICE_NOTE}"
        )
        return View(Page(title, "There are no sessions yet.", with_code(advice)), tab, is_live=True)


def saves(report: Place) -> list[Go]:
    return [Go("Save as a report", report), Go("Save a redacted report", report.having(redact=1))]


def session_place(session_id: str | None) -> Place:
    return Place("session").having(id=session_id)


def request_anchor(request_id: int) -> str:
    return f"request-{request_id}"


def call_anchor(request_id: int, call_id: str) -> str:
    return f"call-{request_id}-{re.sub(r'[^A-Za-z0-9_-]', '-', call_id[-80:])}"


def to_request(session: Place, request_id: int, call_id: str | None = None) -> Place:
    anchor = request_anchor(request_id) if call_id is None else call_anchor(request_id, call_id)
    return session.having(request=request_id).at(anchor)


def to_prompt(session: Place, turn_number: int | None) -> Place:
    return session if turn_number is None else session.having(prompt=turn_number).at(f"prompt-{turn_number}")


def pager(place: Place, number: int, parts: int, anchor: str = "") -> list[Block]:
    steps = {"First": 1, "Previous": number - 1, "Next": number + 1, "Last": parts}
    line: list[Span] = [f"Part {number:,} of {parts:,}"]
    for name, other in steps.items():
        if other != number and 1 <= other <= parts:
            line += [" · ", Go(name, place.having(part=other).at(anchor))]
    return [Paragraph(line)] if parts > 1 or number > 1 else []


def list_pager(frame: Frame, part: Part, matches: int) -> list[Block]:
    return pager(frame.here, part.number, max(-(-matches // part.size), 1))
