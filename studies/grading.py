"""Applies what the manifest says about tasks and runs: kinds, gold servers, expected answers, discards."""

from ..models.errors import InputError
from .study import Study


def grade(study: Study) -> None:
    """The author's note on a run outranks a sidecar or a column, and those outrank `expect`."""
    for run in study.runs:
        task, arm = study.manifest.task(run.task), study.manifest.arm(run.arm)
        run.kind = task.kind or run.kind
        run.gold = list(task.gold) or run.gold
        run.discarded = arm.discarded or run.discarded
        if task.expect and run.passed is None and (run.answer is not None or run.ending):
            missing = [text for text in task.expect if text not in (run.answer or "")]
            run.passed = not missing
            run.missing_from_answer = missing
    expecting = [run for run in study.runs if study.manifest.task(run.task).expect]
    if expecting and all(run.passed is None for run in expecting):
        study.notices.append("no run records its answer, so `expect` grades nothing; a table needs an `answer` column")
    for number, note in enumerate(study.manifest.runs, 1):
        noted = [
            run
            for run in study.runs
            if (run.arm.casefold(), run.task.casefold()) == (note.arm.casefold(), note.task.casefold())
            and note.rep in (None, str(run.rep))
            and note.setting in (None, run.setting)
        ]
        if not noted:
            raise InputError(
                f"{study.path.name}: runs[{number}]: no run is arm {note.arm!r} on task {note.task!r}"
                f"{f', rep {note.rep}' if note.rep else ''}; the arms are {', '.join(study.arms)}"
            )
        for run in noted:
            run.passed = run.passed if note.passed is None else note.passed
            run.discarded = note.discarded or run.discarded
            run.note = note.note or run.note
