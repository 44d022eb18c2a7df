"""What the selected sessions would have cost under other settings, and which single changes would have saved most."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from math import fsum, inf

import numpy as np
from msgspec import Struct

from ..models.changes import Changes, Lifetime
from ..models.errors import InputError
from ..models.filters import Selection
from ..models.privacy import Model, SessionId
from ..sql.queries import listed
from ..store.reader import Reader
from .replay.engine import Engine, Guesses, Replayed
from .replay.guesses import Kept, Servers, Weight, kept_by_compactions, three_guesses
from .replay.history import Numbers

SUBJECTS = ("spend", "replay", "whatif")
_THRESHOLDS = (100_000, 125_000, 150_000, 200_000, 250_000, 300_000, 400_000, 600_000)
_CURVE = (80_000, *_THRESHOLDS)
_LIFETIMES: tuple[Lifetime, ...] = ("5m", "1h")
_FRESH_AFTER_SECONDS = 3600
_MOST_SESSIONS, _MOST_SERVERS = 10, 20
_LEAST_USD, _LEAST_SHARE = 0.01, 0.001


class Affected(Struct, frozen=True):
    session_id: SessionId
    title: str | None
    cost_usd: float
    whatif_usd: float


class Overflow(Struct, frozen=True):
    """Requests that a model's context window would not have held."""

    model: Model
    # None if it is not known, and then nothing is counted.
    window_tokens: int | None
    requests: int
    sessions: int
    cost_usd: float


class WhatIf(Struct, frozen=True):
    """Of the requests that have a price. The dollars are None if there are requests, and none of them has."""

    changes: Changes
    cost_usd: float | None
    saving_usd: float | None
    saving_low_usd: float | None
    saving_high_usd: float | None
    compactions: int
    new_sessions: int
    kept: Kept
    weights: list[Weight]
    overflows: list[Overflow]
    unknown_gaps: int
    sessions: list[Affected]

    @property
    def whatif_usd(self) -> float | None:
        return None if self.cost_usd is None else round(self.cost_usd - (self.saving_usd or 0), 8)


class Options(Struct, frozen=True):
    """Each is the best of its kind. Their savings overlap."""

    # They save at the low end too. Largest saving first.
    recommended: list[WhatIf]
    doubtful: list[WhatIf]


class _Title(Struct):
    session_id: str
    title: str | None


class Replayer:
    def __init__(
        self, reader: Reader, selection: Selection, probed: Mapping[str, int] = {}, engine: Engine | None = None
    ) -> None:
        """`probed` has the tokens that `probe` found for some servers. `engine` is of the same selection."""
        self._reader, self._selection, self._probed = reader, selection, probed
        self.engine = engine or Engine(reader, selection)
        self.history = self.engine.history

    def what_if(self, changes: Changes, *, names_sessions: bool = True, least_usd: float = -inf) -> WhatIf:
        """A saving under `least_usd` is of no interest, and gets no range."""
        history, changes = self.history, self._with_known_models(changes)
        weights, sure, unsure = (
            self._servers.weigh(changes.without_servers) if changes.without_servers else ([], {}, {})
        )
        guesses = three_guesses(self._kept, sure, unsure)
        is_exact = not (changes.compact_at or changes.fresh_after_seconds or changes.without_servers)
        replays = [self.engine.replay(changes, guesses[0])]
        if not is_exact and self._saving(replays[0]) >= least_usd:
            replays += (self.engine.replay(changes, guess) for guess in guesses[1:])
        savings, likeliest = [self._saving(replay) for replay in replays], replays[0]
        is_known = history.is_counted.any() or not history.is_selected.any()
        figures = (self._cost_usd, savings[0], min(savings), max(savings))
        is_timed = changes.lifetime or changes.subagent_lifetime or changes.fresh_after_seconds
        return WhatIf(
            changes,
            *(figure if is_known else None for figure in figures),
            compactions=int(history.is_selected[likeliest.compactions].sum()),
            new_sessions=int(history.is_selected[likeliest.new_sessions].sum()),
            kept=self._kept,
            weights=weights,
            overflows=list(self._overflows(changes, likeliest)),
            unknown_gaps=int((history.is_gap_unknown & history.is_selected).sum()) if is_timed else 0,
            sessions=self._most_affected(likeliest) if names_sessions else [],
        )

    def options(self) -> Options:
        least = max(_LEAST_USD, _LEAST_SHARE * self._cost_usd)
        found = [self.what_if(changes, names_sessions=False, least_usd=least) for changes in self._candidates()]
        worthwhile = [
            option
            for option in sorted(found, key=lambda option: -(option.saving_usd or 0))
            if (option.saving_usd or 0) >= least
        ]
        is_sure = [(o.saving_low_usd or 0) > 0 and not any(over.requests for over in o.overflows) for o in worthwhile]
        return Options(
            *([o for o, sure in zip(worthwhile, is_sure, strict=True) if sure == wanted] for wanted in (True, False))
        )

    def curve(self) -> list[WhatIf]:
        """Compacting at each of several sizes that some request passed."""
        sizes = [size for size in _CURVE if (self.history.context > size).any()]
        return [self.what_if(Changes(compact_at=size), names_sessions=False) for size in sizes]

    def contexts(self, changes: Changes) -> dict[int, int]:
        """As replayed, by the id of the request."""
        replayed = self.engine.replay(changes, three_guesses(self._kept, {}, {})[0])
        return dict(zip(self.history.request_id.tolist(), replayed.context.tolist(), strict=True))

    @cached_property
    def _cost_usd(self) -> float:
        return round(fsum(self.history.cost_usd[self.history.is_counted]), 8)

    @cached_property
    def _kept(self) -> Kept:
        return kept_by_compactions(self.history)

    @cached_property
    def _servers(self) -> Servers:
        return Servers(self._reader, self._selection, self.history, self._probed)

    def _candidates(self) -> Iterator[Changes]:
        history, book = self.history, self._reader.prices
        has_subagents = bool((history.is_counted & ~history.is_main).any())
        likeliest, worst, _ = three_guesses(self._kept, {}, {})
        # Chosen by the low end, since a threshold that is a little too low thrashes.
        if thresholds := [Changes(compact_at=size) for size in _THRESHOLDS if (history.context > size).any()]:
            yield self._best(thresholds, worst)
        pairs = product(_LIFETIMES, repeat=2) if has_subagents else zip(_LIFETIMES, _LIFETIMES, strict=True)
        yield self._best([Changes(lifetime=main, subagent_lifetime=other) for main, other in pairs], likeliest)
        yield Changes(fresh_after_seconds=_FRESH_AFTER_SECONDS)
        yield Changes(model=book.newest("sonnet"))
        yield from [Changes(subagent_model=book.newest("haiku"))] * has_subagents
        yield from (Changes(without_servers=(name,)) for name in self._servers.unused()[:_MOST_SERVERS])

    def _best(self, choices: list[Changes], guesses: Guesses) -> Changes:
        return max(choices, key=lambda changes: self._saving(self.engine.replay(changes, guesses)))

    def _saving(self, replayed: Replayed) -> float:
        return round(float(self._saved(replayed).sum()), 7) + 0.0

    def _saved(self, replayed: Replayed) -> Numbers:
        return np.where(self.history.is_counted, self.history.cost_usd - replayed.usd, 0)

    def _with_known_models(self, changes: Changes) -> Changes:
        def known(flag: str, name: str | None) -> str | None:
            book = self._reader.prices
            spellings = (book.newest(name) or name, f"claude-{name}") if name else ()
            if (model := next(filter(book.rates_of, spellings), None)) is None and name:
                raise InputError(f"{flag}: there is no price for {name!r}; `costreplay prices` lists the models")
            return model

        return changes._replace(
            model=known("--model", changes.model), subagent_model=known("--subagent-model", changes.subagent_model)
        )

    def _overflows(self, changes: Changes, replayed: Replayed) -> Iterator[Overflow]:
        history = self.history
        for model in dict.fromkeys(filter(None, (changes.model, changes.subagent_model))):
            is_its = np.where(
                history.is_main, changes.model == model, (changes.subagent_model or changes.model) == model
            )
            window = self._reader.prices.window_tokens(model)
            is_over = is_its & history.is_selected & (replayed.context > (window or np.inf))
            if window is None or is_over.any():
                sessions, cost = len(np.unique(history.session[is_over])), float(np.nansum(history.cost_usd[is_over]))
                yield Overflow(model, window, int(is_over.sum()), sessions, round(cost, 8))

    def _most_affected(self, replayed: Replayed) -> list[Affected]:
        history = self.history
        costs, savings = (
            np.bincount(history.session, amounts).round(8)
            for amounts in (np.where(history.is_counted, history.cost_usd, 0), self._saved(replayed))
        )
        places: list[int] = [
            n for n in np.argsort(-abs(savings), kind="stable")[:_MOST_SESSIONS].tolist() if abs(savings[n]) > 1e-6
        ]
        ids = listed(history.sessions[n] for n in places)
        titles = {
            row.session_id: row.title
            for row in self._reader.rows(_Title, "whatif/titles", self._selection, session_ids=ids)
        }
        return [
            Affected(
                history.sessions[n],
                titles.get(history.sessions[n]),
                float(costs[n]),
                round(float(costs[n] - savings[n]), 8),
            )
            for n in places
        ]
