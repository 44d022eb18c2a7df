"""From a manifest to a study: reads its sources into runs, measures and grades them."""

import json
import os
from pathlib import Path

from pydantic import ValidationError

from ..ledger.ledger import Ledger
from ..ledger.user_files import read_user_text
from ..models.documents import parse_toml
from ..models.errors import InputError
from ..models.manifest import Manifest, Source
from ..models.preflight import Preflight
from .compliance import find_forbidden
from .file_source import file_runs
from .grading import grade
from .measuring import measure, register
from .naming import check_names, choose_metric, number_and_sort, unify_names
from .reading import Reading
from .runs import Run
from .session_source import session_runs
from .snapshot_source import snapshot_runs
from .study import Outside, Study
from .table_source import table_runs

_DEFAULT_PREFLIGHT = "preflight.json"


def load_study(ledger: Ledger, path: Path) -> Study:
    """Ingests the study's sources. Any mistake in the manifest raises `InputError`."""
    study = Study(path.absolute(), parse_toml(read_user_text(path), Manifest, path.name))
    reading = Reading(ledger, study)
    reading.note_input(study.path)
    ledger.prices.check()
    _read_cohort_files(reading)
    runs: list[Run] = []
    outside: dict[str, Outside] = {}
    for number, source in enumerate(study.manifest.sources, 1):
        key = f"{path.name}: sources[{number}]"
        taken = {member for run in runs for member in run.members if member.turn_id or member.agent_id}
        found = _read_source(reading, source, key, outside)
        if twice := next((run for run in found if taken.intersection(run.members)), None):
            raise InputError(f"{key}.path: an earlier source has {twice.origin} too, so its runs would count twice")
        runs += found
    unify_names(study, runs)
    runs = number_and_sort(study, runs)
    study.judges = [run for run in runs if run.subagent and run.subagent.is_judge]
    study.runs = [run for run in runs if not (run.subagent and run.subagent.is_judge)]
    check_names(study)
    measure(reading, runs, outside)
    grade(study)
    register(reading, runs)
    study.metric = choose_metric(study)
    study.control = study.manifest.control or _default_control(study)
    _note_uncompared_settings(study)
    study.forbidden = find_forbidden(study, ledger.rules.active)
    study.inputs, study.rule_set = reading.inputs, ledger.rules.active.name
    study.prices_as_of, study.has_own_prices = ledger.prices.as_of, bool(ledger.prices.user_text)
    study.notices = [notice.replace(f"{reading.folder}{os.sep}", "") for notice in study.notices]
    for notice in study.notices:
        ledger.host.notify(f"notice: {notice}")
    return study


def _read_source(reading: Reading, source: Source, key: str, outside: dict[str, Outside]) -> list[Run]:
    if source.kind == "snapshots":
        return snapshot_runs(reading, source, source.path, f"{key}.path")
    if source.kind == "table":
        path, study = reading.resolve(source.path or ""), reading.study
        runs = table_runs(path, source, study.manifest, key, reading.ledger.prices, study.notices.append)
        reading.note_input(path)
        return runs
    if source.kind == "files":
        runs = file_runs(reading, source, key)
    else:
        runs, loose = session_runs(reading, source, key)
        outside.update(loose)
    if source.snapshots:
        _attach_snapshots(reading, runs, snapshot_runs(reading, source, source.snapshots, f"{key}.snapshots"))
    return runs


def _attach_snapshots(reading: Reading, runs: list[Run], snapshots: list[Run]) -> None:
    for found in (runs, snapshots):
        unify_names(reading.study, found)
        number_and_sort(reading.study, found)
    pairs = {(pair.arm.casefold(), pair.task.casefold(), pair.rep): pair for pair in snapshots}
    for run in runs:
        pair = pairs.get((run.arm.casefold(), run.task.casefold(), run.rep))
        if pair and pair.setting in (None, run.setting):
            run.snapshot_ids = pair.snapshot_ids


def _default_control(study: Study) -> str | None:
    measured = list(dict.fromkeys(run.arm for run in study.kept if run.value(study.metric) is not None))
    if len(measured) < 2 or study.manifest.contrasts:
        return None
    # An arm is most often declared in order to give it a treatment.
    control = min(measured, key=lambda name: bool((arm := study.manifest.arm(name)).servers or arm.claim))
    study.notices.append(f"{study.path.name} names no `control`, so the arms are compared with {control}")
    return control


def _note_uncompared_settings(study: Study) -> None:
    for setting, runs in study.by_setting().items():
        arms = list(dict.fromkeys(run.arm for run in runs if run.value(study.metric) is not None))
        if len(arms) > 1 and study.control and not study.pairs(arms):
            study.notices.append(
                f"the control, {study.control}, has no run with a known {study.metric}"
                f"{f' in {setting}' if setting else ''}, so nothing is compared there; `contrasts` names other pairs"
            )


def _read_cohort_files(reading: Reading) -> None:
    study, name = reading.study, reading.study.path.name
    own = study.manifest.preflight or (_DEFAULT_PREFLIGHT if reading.resolve(_DEFAULT_PREFLIGHT).is_file() else None)
    if own:
        study.preflights[None] = _read_preflight(reading, own, f"{name}: preflight")
    for arm_name, arm in study.manifest.arms.items():
        if arm.preflight:
            study.preflights[arm_name] = _read_preflight(reading, arm.preflight, f"{name}: arms.{arm_name}.preflight")
            study.deny_rules[arm_name] = study.preflights[arm_name].deny_rules
        if arm.settings:
            study.deny_rules[arm_name] = _read_deny_rules(reading, arm.settings, f"{name}: arms.{arm_name}.settings")


def _read_preflight(reading: Reading, path: str, key: str) -> Preflight:
    try:
        return Preflight.model_validate_json(_text_of(reading, path, key))
    except ValidationError as error:
        raise InputError(f"{key}: {path} is not what `costreplay study preflight` writes") from error


def _read_deny_rules(reading: Reading, path: str, key: str) -> list[str]:
    try:
        return [str(rule) for rule in json.loads(_text_of(reading, path, key)).get("permissions", {}).get("deny", [])]
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise InputError(f"{key}: {path} is not a Claude Code settings file") from error


def _text_of(reading: Reading, path: str, key: str) -> str:
    try:
        text = read_user_text(reading.resolve(path))
    except InputError as error:
        raise InputError(f"{key}: {error}") from error
    reading.note_input(reading.resolve(path))
    return text
