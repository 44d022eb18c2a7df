"""Makes the runs of all sources one set: one spelling for each name, numbered repetitions, and a fixed order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from ...models.documents import suggest
from ...models.errors import InputError
from ...models.manifest import Manifest
from ..runs import Run
from ..study import Study
from ..texts import natural_order


def as_one_set(study: Study, runs: list[Run]) -> list[Run]:
    manifest = study.manifest
    runs = _numbered(_spelt_alike(manifest, runs))
    settings = _ranks([source.setting for source in manifest.sources], (run.setting for run in runs))
    arms = _ranks([manifest.control, *manifest.arms], (run.arm for run in runs))
    tasks = _ranks(list(manifest.tasks), (run.task for run in runs))
    return sorted(runs, key=lambda r: (settings[r.setting], arms[r.arm], tasks[r.task], natural_order(str(r.rep))))


def check_names(study: Study) -> None:
    """Every name that the manifest uses must be one that some run has."""
    manifest, name = study.manifest, study.path.name
    arms, tasks = dict.fromkeys(study.arms), dict.fromkeys(run.task for run in study.runs)
    wanted = [("control", manifest.control, arms)]
    wanted += [(f"contrasts[{n}]", arm, arms) for n, pair in enumerate(manifest.contrasts, 1) for arm in pair]
    # `study run` may not have got to all of them yet.
    if not manifest.run:
        wanted += [(f"arms.{arm}", arm, arms) for arm, declared in manifest.arms.items() if not declared.discarded]
        wanted += [(f"tasks.{task}", task, tasks) for task in manifest.tasks]
    for key, value, known in wanted:
        if value is not None and value not in known:
            kind = "task" if known is tasks else "arm"
            raise InputError(f"{name}: {key}: no run has the {kind} {value!r}; {suggest(value, list(known))}")
    for key, arm, _ in wanted[: 1 + 2 * len(manifest.contrasts)]:
        if arm and manifest.arm(arm).discarded:
            raise InputError(f"{name}: {key}: {arm!r} is discarded, so it can enter no comparison")


def _spelt_alike(manifest: Manifest, runs: list[Run]) -> list[Run]:
    """`Baseline` in one row and `baseline` in another are one arm."""
    declared = [*manifest.arms, *filter(None, [manifest.control]), *(a for pair in manifest.contrasts for a in pair)]
    arms = _spellings(declared, [run.arm for run in runs])
    tasks = _spellings(list(manifest.tasks), [run.task for run in runs])
    settings = _spellings([], [run.setting for run in runs if run.setting])
    return [
        replace(run, setting=run.setting and settings[run.setting], arm=arms[run.arm], task=tasks[run.task])
        for run in runs
    ]


def _spellings(declared: list[str], names: list[str]) -> dict[str, str]:
    """The manifest's spelling wins, then the commonest."""
    found = Counter(names)
    best: dict[str, str] = {}
    for name in [*declared, *sorted(found, key=lambda name: (-found[name], name))]:
        best.setdefault(name.casefold(), name)
    return {name: best[name.casefold()] for name in found} | {name: name for name in declared}


def _numbered(runs: list[Run]) -> list[Run]:
    named: dict[tuple[object, ...], Run] = {}
    numbers: dict[tuple[object, ...], Iterator[int]] = defaultdict(lambda: count(1))
    for run in sorted(runs, key=lambda run: not run.place.is_numbered):
        cell = (run.setting, run.arm, run.task)
        rep = run.rep if run.place.is_numbered else next(n for n in numbers[cell] if (*cell, n) not in named)
        if twin := named.get((*cell, rep)):
            raise InputError(
                f"{twin.place.origin} and {run.place.origin} are both repeat {rep} of arm {run.arm!r} on task "
                f"{run.task!r}; give each its own `rep` or `setting`"
            )
        named[*cell, rep] = replace(run, rep=rep)
    return list(named.values())


def _ranks(declared: list[str | None], found: Iterable[str | None]) -> dict[str | None, int]:
    names = dict.fromkeys([*declared, *sorted(set(found), key=lambda name: natural_order(name or ""))])
    return {name: rank for rank, name in enumerate(names)}
