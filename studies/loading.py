"""From a manifest to a study: reads its sources into runs, measures and grades them."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from ..models.commands import command_line
from ..models.documents import parse_toml
from ..models.errors import InputError
from ..models.files import read_user_text
from ..models.formats import listed
from ..models.manifest import Manifest, Source
from ..models.preflight import Preflight
from ..sql.queries import Row
from ..store.opening import scratch_writer
from ..store.writer import Writer
from .compliance import find_forbidden
from .drafting.control import with_control
from .publishing import publish
from .rules import use_study_rules, with_buckets
from .runs import Member, Run
from .sources.driven import driven_runs, preflight_files, with_recorded_facts
from .sources.files import file_runs
from .sources.folders import folder_manifest, is_results, table_notices
from .sources.grading import graded
from .sources.harnesses.source import HARNESSES, harness_runs, with_harness_facts
from .sources.measuring import measured
from .sources.metric import has_harness, has_quality_alone, settle_metric
from .sources.naming import as_one_set, check_names
from .sources.reading import Reading, folder_of
from .sources.sessions import session_runs
from .sources.snapshots import with_snapshots
from .sources.tables.source import table_runs
from .study import Outside, Study

# It is given the store that the study was measured in, before that is deleted.
Keep = Callable[[Writer], None]

_DEFAULT_MANIFEST = "study.toml"
_DEFAULT_PREFLIGHT = "preflight.json"


def load_study(writer: Writer, path: Path, keep: Keep | None = None) -> Study:
    """From a manifest, or a folder or file of results. Also fills the views `runs` and `run_calls`.

    Any mistake in the input raises `InputError`.
    """
    if os.path.isfile(path / _DEFAULT_MANIFEST):  # noqa: PTH113 (pathlib raises on some paths)
        path /= _DEFAULT_MANIFEST
    if is_results(path):
        path = path.resolve()
        study = results_study(path, folder_manifest(path, writer.folder.path))
    else:
        study = Study(path.absolute(), parse_toml(read_user_text(path), Manifest, path.name))
    try:
        call_rows = fill_study(writer, study, keep)
    except InputError as error:
        if is_results(path) and "in the source" in str(error):
            draft = command_line(
                "costreplay", "study", "init", str(path), "-o", str(folder_of(path) / _DEFAULT_MANIFEST)
            )
            question = without_source_key(error, path)
            raise InputError(f"{question}\nThe source is part of a manifest, which this writes: {draft}") from error
        raise
    publish(writer, study, call_rows)
    return study


def without_source_key(error: InputError, results: Path) -> str:
    """There is no manifest yet in which to look it up."""
    return re.sub(rf"^{re.escape(results.name)}: sources\[\d+\]: ", "", str(error))


def results_study(path: Path, manifest: Manifest) -> Study:
    """With no manifest file, a study's path is that of its results."""
    return Study(path, manifest, notices=table_notices(manifest))


def fill_study(writer: Writer, study: Study, keep: Keep | None = None) -> list[Row]:
    """Returns what the transcripts say of each call."""
    writer.prices.check()
    with scratch_writer(writer) as store:
        _load(reading := Reading(writer, store, study))
        if keep:
            keep(store)
    for notice in study.notices:
        writer.host.notify(f"notice: {notice}")
    return reading.call_rows


def _load(reading: Reading) -> None:
    study, path, writer = reading.study, reading.study.path, reading.store
    if not is_results(path):
        reading.note_input(path)
    _read_cohort_files(reading)
    rules = use_study_rules(reading)
    runs = driven_runs(reading) if study.manifest.run else []
    taken: set[Member] = set()
    outside: dict[str, Outside] = {}
    for number, source in enumerate(study.manifest.sources, 1):
        key = f"{path.name}: sources[{number}]"
        found = _read_source(reading, source, key, outside)
        if twice := next((run for run in found if taken.intersection(run.place.members)), None):
            raise InputError(
                f"{key}.path: an earlier source has {twice.place.origin} too, so its runs would count twice"
            )
        runs += found
        taken |= {member for run in found for member in run.place.members if member.turn_id or member.agent_id}
    for number, source in enumerate(study.manifest.sources, 1):
        if source.kind == "snapshots":
            runs = with_snapshots(reading, runs, source, source.path, f"{path.name}: sources[{number}].path")
    runs = as_one_set(study, runs)
    study.runs = [run for run in runs if not run.is_judge]
    check_names(study)
    runs = list(map(with_recorded_facts, runs, map(with_harness_facts, runs, measured(reading, list(runs), outside))))
    study.judges = [run for run in runs if run.is_judge]
    study.runs = with_buckets(graded(study, [run for run in runs if not run.is_judge]), rules)
    _note_what_is_not_on_disk(reading)
    settle_metric(study)
    is_guessed = is_results(path) or has_harness(study) or has_quality_alone(study)
    if is_guessed and not (study.manifest.control or study.manifest.contrasts):
        study.manifest = with_control(study)
        study.runs = as_one_set(study, study.runs)
    study.control = study.manifest.control or _default_control(study)
    _note_uncompared_settings(study)
    study.forbidden, study.excused = find_forbidden(study, rules)
    study.inputs = reading.inputs
    models = {run.setup.model for run in runs} | {row["model"] for row in writer.database.rows("from model_names")}
    study.prices_as_of, study.has_own_prices = writer.prices.as_of, any(map(writer.prices.is_own, filter(None, models)))
    study.notices = [notice.replace(f"{reading.folder}{os.sep}", "") for notice in dict.fromkeys(study.notices)]


def _note_what_is_not_on_disk(reading: Reading) -> None:
    study = reading.study
    if archived := [f"{run.arm} on {run.task} (repeat {run.rep})" for run in study.runs if run.place.is_archived]:
        study.notices.append(f"these runs' transcripts are deleted, and were read from the archive: {listed(archived)}")
    if reading.has_forgotten:
        study.notices.append("its sources hold sessions that this store was told to forget, and those are left out")


def _read_source(reading: Reading, source: Source, key: str, outside: dict[str, Outside]) -> list[Run]:
    if source.kind == "snapshots":
        return []  # they join the runs of all the others, once those are read
    if source.kind in HARNESSES:
        return harness_runs(reading, source, key)
    if source.kind == "table":
        path, study = reading.resolve(source.path or ""), reading.study
        runs = table_runs(path, source, study.manifest, key, reading.store.prices, study.notices.append)
        reading.note_input(path)
        return runs
    if source.kind == "files":
        runs = file_runs(reading, source, key)
    else:
        runs, loose = session_runs(reading, source, key)
        outside.update(loose)
    if source.snapshots:
        return with_snapshots(reading, runs, source, source.snapshots, f"{key}.snapshots")
    return runs


def _default_control(study: Study) -> str | None:
    arms = list(dict.fromkeys(run.arm for run in study.kept if run.value(study.metric) is not None))
    if len(arms) < 2 or study.manifest.contrasts:
        return None
    # An arm is most often declared in order to give it a treatment.
    control = min(arms, key=lambda name: bool((arm := study.manifest.arm(name)).servers or arm.claim))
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
    driven = preflight_files(reading) if study.manifest.run else {}
    own = study.manifest.preflight or (_DEFAULT_PREFLIGHT if reading.resolve(_DEFAULT_PREFLIGHT).is_file() else None)
    if own:
        study.preflights[None] = _read_preflight(reading, own, f"{name}: preflight")
    for arm_name, arm in study.manifest.arms.items():
        if recorded := driven.get(arm_name):
            preflight = study.preflights[arm_name] = _read_preflight(reading, str(recorded), f"{name}: run.out")
            study.deny_rules[arm_name] = preflight.deny_rules
            arms = study.manifest.arms | {
                arm_name: arm.model_copy(update={"servers": arm.servers or tuple(preflight.mcp_servers)})
            }
            study.manifest = study.manifest.model_copy(update={"arms": arms})
            continue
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
