"""Answers each page of the explorer: asks the store, masks the secrets, and hands the result to its builder."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any, TypeVar, get_args

from ..analysis import listings
from ..analysis.cache import cache_use
from ..analysis.conversation import Wanted, conversation
from ..analysis.glance import glance
from ..analysis.listings import Part, Sort
from ..analysis.overview import overview
from ..analysis.replay.engine import Engine
from ..analysis.search import search
from ..analysis.session import session
from ..analysis.spend import bill_of
from ..analysis.tools import tool_use
from ..analysis.whatif import Options, Replayer, WhatIf
from ..models.errors import InputError
from ..models.filters import Selection
from ..models.periods import utc_now
from ..models.secrets import mask_all
from ..reports.explorer.causes import cache_view, tools_view
from ..reports.explorer.frame import Frame, View
from ..reports.explorer.listings import calls_view, misses_view, sessions_view
from ..reports.explorer.overview import overview_view
from ..reports.explorer.savings import in_the_forms_words, savings_view
from ..reports.explorer.search import search_view
from ..reports.explorer.session import session_view
from ..reports.explorer.studies import studies_view
from ..reports.page.blocks import Place
from ..reports.page.files import report_content
from ..reports.page.privacy import shield
from ..reports.session.page import session_page
from ..reports.usage.page import usage_page
from ..store.archive.pieces import Archive
from ..store.reader import Reader
from ..store.visiting import visit
from .asking import changes_of, choice_of, number_of
from .keeper import Keeper
from .studies import Studies, key_of

Result = TypeVar("Result")

_HITS_IN_A_PART, _MOST_PARTS_OF_HITS = 50, 10
_MOST_REMEMBERED = 64


class Pages:
    """For one request at a time."""

    def __init__(self, keeper: Keeper, studies: Studies) -> None:
        self._keeper, self._studies = keeper, studies
        self._remembered: dict[object, Any] = {}
        self._engine: tuple[object, Engine] | None = None
        self.builders: dict[str, Callable[[Frame], View]] = {
            "": self._overview,
            "sessions": self._sessions,
            "session": self._session,
            "tools": self._tools,
            "calls": self._calls,
            "cache": self._cache,
            "misses": self._misses,
            "savings": self._savings,
            "search": self._search,
            "studies": self._study_list,
            "study": lambda frame: self._studies.load(frame.value("study")).view,
        }

    def report(self, frame: Frame) -> tuple[str, bytes]:
        """A file's name and content."""
        redact = bool(frame.value("redact"))
        if typed := frame.value("id"):
            with self._reading_sessions(frame) as (reader, _):
                found = session(reader, typed, frame.filters.zone)
            return "session.html", report_content("usage", found, session_page, redact=redact)
        if key := frame.value("study"):
            return "study.html", self._studies.report(key, redact)
        with self._keeper.reading() as reader:
            usage = overview(reader, frame.filters)
        return "usage.html", report_content("usage", usage, usage_page, redact=redact)

    def _overview(self, frame: Frame) -> View:
        with self._keeper.reading() as reader:
            selection = frame.filters.selection
            options = self._once(("options", selection), lambda: self._replayer(reader, selection).options())
            found, frame = glance(reader, frame.filters, options, utc_now()), self._with_choices(reader, frame)
        return overview_view(shield(found), frame)

    def _sessions(self, frame: Frame) -> View:
        part, is_reversed = _part(frame), bool(frame.value("reverse"))
        sort: Sort = choice_of(dict(frame.here.query), "sort", *get_args(Sort)) or "cost"
        with self._keeper.reading() as reader:
            selection, frame = frame.filters.selection, self._with_choices(reader, frame)
            found = listings.sessions(reader, selection, part, sort, is_reversed), bill_of(reader, selection)
        return sessions_view(*shield(found), frame, part, sort, is_reversed)

    def _session(self, frame: Frame) -> View:
        query = dict(frame.here.query)
        wanted = Wanted(
            number_of(query, "request", 2**63), number_of(query, "prompt"), number_of(query, "part"), "whole" in query
        )
        with self._reading_sessions(frame) as (reader, archive):
            found = conversation(reader, archive, session(reader, frame.value("id"), frame.filters.zone), wanted)
        here = Place("session").having(id=found.session.heading.session_id, study=query.get("study"))
        return session_view(shield(found), here, wanted.request_id)

    def _tools(self, frame: Frame) -> View:
        with self._keeper.reading() as reader:
            selection, frame = frame.filters.selection, self._with_choices(reader, frame)
            found = tool_use(reader, selection), bill_of(reader, selection)
        return tools_view(*shield(found), frame)

    def _calls(self, frame: Frame) -> View:
        part, names = _part(frame), [frame.value(name) or None for name in ("bucket", "tool", "server")]
        with self._keeper.reading() as reader:
            calls, frame = (
                listings.calls(reader, frame.filters.selection, part, *names),
                self._with_choices(reader, frame),
            )
        return calls_view(shield(calls), frame, part)

    def _cache(self, frame: Frame) -> View:
        with self._keeper.reading() as reader:
            selection, frame = frame.filters.selection, self._with_choices(reader, frame)
            cache = cache_use(reader, selection, self._replayer(reader, selection).engine)
            found = cache, listings.misses(reader, selection, Part(size=10), None, None), bill_of(reader, selection)
        return cache_view(*shield(found), frame)

    def _misses(self, frame: Frame) -> View:
        part, thread = _part(frame), choice_of(dict(frame.here.query), "thread", "main", "subagents")
        with self._keeper.reading() as reader:
            misses = listings.misses(reader, frame.filters.selection, part, frame.value("cause") or None, thread)
            frame = self._with_choices(reader, frame)
        return misses_view(shield(misses), frame, part)

    def _savings(self, frame: Frame) -> View:
        try:
            return self._replayed(frame)
        except InputError as error:
            raise in_the_forms_words(error) from error

    def _replayed(self, frame: Frame) -> View:
        changes, selection = changes_of(dict(frame.here.query)), frame.filters.selection
        with self._keeper.reading() as reader:
            replayer, frame = self._replayer(reader, selection), self._with_choices(reader, frame)
            replayed: WhatIf | Options = (
                replayer.what_if(changes) if any(changes) else self._once(("options", selection), replayer.options)
            )
            found = replayed, self._once(("curve", selection), replayer.curve), bill_of(reader, selection)
        return savings_view(*shield(found), frame)

    def _search(self, frame: Frame) -> View:
        text, part = frame.value("q"), number_of(dict(frame.here.query), "part", _MOST_PARTS_OF_HITS) or 1
        with self._keeper.reading() as reader:
            frame, archive, has_output = (
                self._with_choices(reader, frame),
                Archive(self._keeper.folder.archive),
                bool(frame.value("output")),
            )
            found = (
                search(
                    reader, archive, frame.filters.selection, text, has_output=has_output, most=part * _HITS_IN_A_PART
                )
                if text
                else None
            )
        return search_view(shield(found), frame, part, part < _MOST_PARTS_OF_HITS)

    def _study_list(self, _frame: Frame) -> View:
        with self._keeper.reading() as reader:
            studies = listings.studies(reader)
        return studies_view(shield(studies), list(map(key_of, studies)))

    @contextmanager
    def _reading_sessions(self, frame: Frame) -> Generator[tuple[Reader, Archive]]:
        """A study's sessions need not be in the user's store."""
        folder = self._studies.load(key).folder if (key := frame.value("study")) else None
        with visit(folder) if folder else self._keeper.reading() as reader:
            yield reader, Archive((folder or self._keeper.folder).archive)

    def _with_choices(self, reader: Reader, frame: Frame) -> Frame:
        def masked() -> dict[str, list[str]]:
            return {name: mask_all(values) for name, values in listings.filter_choices(reader).items()}

        return frame._replace(choices=self._once("choices", masked))

    def _replayer(self, reader: Reader, selection: Selection) -> Replayer:
        """Only the last selection's requests are kept, since they take memory."""
        key = (self._keeper.version, selection)
        if self._engine is None or self._engine[0] != key:
            self._engine = key, Engine(reader, selection)
        return Replayer(reader, selection, engine=self._engine[1])

    def _once(self, key: object, work: Callable[[], Result]) -> Result:
        """Until the store changes. Call while reading."""
        if self._remembered.get("version") != self._keeper.version or len(self._remembered) > _MOST_REMEMBERED:
            self._remembered = {"version": self._keeper.version}
        if key not in self._remembered:
            self._remembered[key] = work()
        return self._remembered[key]


def _part(frame: Frame) -> Part:
    return Part(number_of(dict(frame.here.query), "part") or 1)
