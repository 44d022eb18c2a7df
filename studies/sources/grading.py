"""Applies what the manifest says about tasks and runs: kinds, gold servers, expected answers, discards."""

from ...models.documents import suggest
from ...models.errors import InputError
from ...models.manifest import Manifest
from ..runs import Run, grouped
from ..study import Study


def graded(study: Study, runs: list[Run]) -> list[Run]:
    """The author's note on a run outranks a sidecar or a column, and those outrank `expect`."""
    runs = [_as_declared(study.manifest, run) for run in runs]
    expecting = [run for run in runs if study.manifest.task(run.task).expect]
    if expecting and all(run.outcome.passed is None for run in expecting):
        study.notices.append("no run records its answer, so `expect` grades nothing; a table needs an `answer` column")
    cells: dict[tuple[str | None, ...], list[Run]] = {
        **grouped(runs, lambda run: (None, run.task.casefold())),
        **grouped(runs, lambda run: (run.arm.casefold(), run.task.casefold())),
        **grouped(runs, lambda run: (None, run.task.casefold(), str(run.rep))),
        **grouped(runs, lambda run: (run.arm.casefold(), run.task.casefold(), str(run.rep))),
    }
    latest = {run: run for run in runs}
    for number, note in enumerate(study.manifest.runs, 1):
        cell = (note.arm and note.arm.casefold(), note.task.casefold())
        named = cells.get(cell if note.rep is None else (*cell, note.rep), [])
        noted = [run for run in named if note.setting in (None, run.setting)]
        if not noted:
            hint = f"the arms are {', '.join(study.arms)}" if note.arm else suggest(note.task, study.tasks_of(runs))
            raise InputError(
                f"{study.path.name}: runs[{number}]: no run is {f'arm {note.arm!r} ' if note.arm else ''}on task "
                f"{note.task!r}{f', repeat {note.rep}' if note.rep else ''}; {hint}"
            )
        facts = note.model_dump(include={"passed", "discarded", "note"}, exclude_none=True)
        for run in noted:
            # The score that the note overrules would otherwise still decide on quality.
            is_regraded = note.passed is not None and run.outcome.score is not None
            latest[run] = latest[run].having(**facts, **({"score": float(bool(note.passed))} if is_regraded else {}))
    return list(latest.values())


def _as_declared(manifest: Manifest, run: Run) -> Run:
    task, outcome = manifest.task(run.task), run.outcome
    discarded = manifest.arm(run.arm).discarded or task.discarded
    declared = {"kind": task.kind, "gold": list(task.gold), "discarded": discarded}
    run = run.having(**{name: value for name, value in declared.items() if value})
    # A run that `study run` made must pass both its check and `expect`.
    is_open = outcome.passed is not False if run.place.is_driven else outcome.passed is None
    if task.expect and is_open and (outcome.answer is not None or outcome.ending or run.place.is_driven):
        missing = tuple(text for text in task.expect if text not in (outcome.answer or ""))
        run = run.having(passed=not missing, missing_from_answer=missing)
    # A judge sees only the answer, which may claim work that was not done.
    is_overruled = run.place.is_driven and run.outcome.passed is False and outcome.score is not None
    return run.having(score=0.0) if is_overruled else run
