"""Makes the runs of all sources one set: one spelling for each name, numbered repetitions, and a fixed order."""

from collections import Counter
from collections.abc import Iterable

from ..models.documents import suggest
from ..models.errors import InputError
from .runs import BUILT_IN_METRICS, Run, natural_order
from .study import Study


def unify_names(study: Study, runs: list[Run]) -> None:
    """`Baseline` in one row and `baseline` in another are one arm. The manifest's spelling wins, then the commonest."""
    manifest = study.manifest
    declared = {
        "arm": [*manifest.arms, *filter(None, [manifest.control]), *(a for pair in manifest.contrasts for a in pair)],
        "task": list(manifest.tasks),
        "setting": [],
    }
    for field, names in declared.items():
        found = Counter(name for run in runs if (name := getattr(run, field)) is not None)
        spellings: dict[str, str] = {}
        for name in [*names, *sorted(found, key=lambda name: (-found[name], name))]:
            spellings.setdefault(name.casefold(), name)
        for run in runs:
            if (name := getattr(run, field)) is not None and name not in names:
                setattr(run, field, spellings[name.casefold()])


def number_and_sort(study: Study, runs: list[Run]) -> list[Run]:
    origins: dict[tuple[object, ...], str] = {}
    for run in sorted(runs, key=lambda run: not run.is_numbered):
        if not run.is_numbered:
            run.rep = next(n for n in range(1, len(runs) + 2) if (run.setting, run.arm, run.task, n) not in origins)
        if (name := (run.setting, run.arm, run.task, run.rep)) in origins:
            raise InputError(
                f"{origins[name]} and {run.origin} are both rep {run.rep} of arm {run.arm!r} on task {run.task!r}; "
                "give them different reps or settings"
            )
        origins[name] = run.origin
    settings = _ranks([source.setting for source in study.manifest.sources], (run.setting for run in runs))
    arms = _ranks([study.manifest.control, *study.manifest.arms], (run.arm for run in runs))
    tasks = _ranks(list(study.manifest.tasks), (run.task for run in runs))
    return sorted(runs, key=lambda r: (settings[r.setting], arms[r.arm], tasks[r.task], natural_order(str(r.rep))))


def check_names(study: Study) -> None:
    """Every name that the manifest uses must be one that some run has."""
    manifest, name = study.manifest, study.path.name
    arms, tasks = study.arms, list(dict.fromkeys(run.task for run in study.runs))
    wanted = [("control", manifest.control, arms)]
    wanted += [(f"contrasts[{n}]", arm, arms) for n, pair in enumerate(manifest.contrasts, 1) for arm in pair]
    wanted += [(f"arms.{arm}", arm, arms) for arm, declared in manifest.arms.items() if not declared.discarded]
    wanted += [(f"tasks.{task}", task, tasks) for task in manifest.tasks]
    for key, value, known in wanted:
        if value is not None and value not in known:
            kind = "task" if known is tasks else "arm"
            raise InputError(f"{name}: {key}: no run has the {kind} {value!r}; {suggest(value, known)}")
    for key, arm, _ in wanted[: 1 + 2 * len(manifest.contrasts)]:
        if arm and manifest.arm(arm).discarded:
            raise InputError(f"{name}: {key}: {arm!r} is discarded, so it can enter no comparison")


def choose_metric(study: Study) -> str:
    manifest, name = study.manifest, study.path.name
    offered = list(dict.fromkeys([*BUILT_IN_METRICS, *(metric for run in study.runs for metric in run.metrics)]))
    measured = [metric for metric in offered if any(run.value(metric) is not None for run in study.runs)]
    if manifest.metric not in offered:
        raise InputError(f"{name}: metric: there is no metric {manifest.metric!r}; {suggest(manifest.metric, offered)}")
    is_unpriced = manifest.metric.endswith("_usd") and any(run.unpriced_models for run in study.runs)
    if manifest.metric in measured or is_unpriced:
        return manifest.metric
    if "metric" in manifest.model_fields_set:
        hint = f"they have {', '.join(measured)}" if measured else "they have no measure at all"
        raise InputError(f"{name}: metric: no run has {manifest.metric}; {hint}")
    for metric in measured:
        if metric in ("reported_usd", "token_equiv") or metric not in BUILT_IN_METRICS:
            study.notices.append(f"no run has cost_usd, so the metric is {metric}; `metric` in {name} names another")
            return metric
    if not any(run.gold for run in study.runs):
        instead = f"such as {measured[0]}" if measured else "such as a column of a table"
        study.notices.append(f"no run has cost_usd; `metric` in {name} names another measure, {instead}")
    return manifest.metric


def _ranks(declared: list[str | None], found: Iterable[str | None]) -> dict[str | None, int]:
    names = dict.fromkeys([*declared, *sorted(set(found), key=lambda name: natural_order(name or ""))])
    return {name: rank for rank, name in enumerate(names)}
