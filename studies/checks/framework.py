"""What a check is: a function that looks at one setting of a study and yields its faults."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from ...models.privacy import Authored, Public
from ..runs import Run, grouped
from ..statistics.comparison import Comparison
from ..study import Study

Severity = Literal["blocking", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("blocking", "warning", "note")


@dataclass(frozen=True)
class Fault:
    """`message` has only figures and the author's names. Text from transcripts goes in `detail` and `examples`."""

    severity: Severity
    arm: Authored | None
    task: Authored | None
    count: int
    message: Authored
    usd: float | None = None
    detail: str = ""
    examples: tuple[str, ...] = ()
    # Where the check's own remedy does not fit this evidence.
    remedy: Public = ""


class LacksDataError(Exception):
    """The check cannot run, which is not to say that it passed. The message says what is missing."""


class DoesNotApplyError(LacksDataError):
    """The study has nothing of the kind that the check looks at."""


@dataclass
class Scope:
    study: Study
    # Discarded runs included.
    runs: list[Run]
    comparisons: list[Comparison]
    judges: list[Run]
    # How many comparisons share the correction, over all settings.
    family_size: int = 1

    @cached_property
    def kept(self) -> list[Run]:
        return [run for run in self.runs if not run.outcome.discarded]

    @property
    def alone(self) -> Study:
        """The study, as if it had no other setting."""
        return replace(self.study, runs=self.runs, judges=self.judges)

    def on(self, metric: str) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.metric == metric]

    def label(self, arm: str) -> str:
        return self.study.label(arm)


class Check(NamedTuple):
    name: Public
    # What a fault means, what a pass means, and what to do about a fault.
    title: Public
    passes_if: Public
    remedy: Public
    find: Callable[[Scope], Iterable[Fault]]
    # For docs/audit.md. `counts` follows "the number of".
    looks_for: Public
    counts: Public
    blocks: Public


def check(
    name: str, title: str, passes_if: str, remedy: str, *, looks_for: str, counts: str, blocks: str = "never"
) -> Callable[[Callable[[Scope], Iterable[Fault]]], Check]:
    return lambda find: Check(name, title, passes_if, remedy, find, looks_for, counts, blocks)


def needing(runs: Iterable[Run], has_data: Callable[[Run], object], otherwise: str | LacksDataError) -> list[Run]:
    """The runs that have the data; with none, the check is skipped."""
    if usable := [run for run in runs if has_data(run)]:
        return usable
    raise LacksDataError(otherwise) if isinstance(otherwise, str) else otherwise


def by_arm(runs: Iterable[Run]) -> dict[str, list[Run]]:
    return grouped(runs, lambda run: run.arm)


def by_task(runs: Iterable[Run]) -> dict[str, list[Run]]:
    return grouped(runs, lambda run: run.task)


def by_cell(runs: Iterable[Run]) -> dict[tuple[str, str], list[Run]]:
    return grouped(runs, lambda run: (run.arm, run.task))


def tasks_of(runs: Iterable[Run]) -> list[str]:
    return list(dict.fromkeys(run.task for run in runs))


def only_task(runs: Iterable[Run]) -> str | None:
    tasks = tasks_of(runs)
    return tasks[0] if len(tasks) == 1 else None
