"""Runs that each have a file of their own: a transcript, stream-json or a result."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..ledger.user_files import read_user_text
from ..models.documents import suggest
from ..models.errors import InputError
from ..models.formats import counted
from ..models.manifest import Sidecar, Source
from .cells import dig, to_bool, to_time
from .patterns import Match, find_matches
from .reading import Reading
from .runs import Member, Run

PLACEHOLDERS = ["arm", "task", "rep", "setting"]


def file_runs(reading: Reading, source: Source, key: str) -> list[Run]:
    matches = find_matches(reading.folder, source.path or "", PLACEHOLDERS, reading.study.manifest, f"{key}.path")
    if source.sidecar:
        matches = [match for match in matches if match.path.name != source.sidecar.file] or matches
    runs = [run_named_by(match, reading, source, key) for match in matches]
    reading.ingest(match.path for match in matches)
    stored = [reading.source_of(match.path) for match in matches]
    if not any(stored):
        raise InputError(f"{key}.path: {runs[0].origin} is not a transcript, stream-json or a `-p` result")
    foreign = [
        run.origin for run, file, m in zip(runs, stored, matches, strict=True) if not file and _has_content(m.path)
    ]
    if foreign:
        reading.study.notices.append(
            f"{key}.path matches {counted(len(foreign), 'file')} that cannot be read as a run, such as {foreign[0]}; "
            "each counts as a run with no result, so narrow the pattern if they are something else"
        )
    subagent_folders: list[Path] = []
    for match, run, file in zip(matches, runs, stored, strict=True):
        reading.note_input(match.path)
        if file:
            run.source_id = file["source_id"]
            run.members = [Member(session_id) for session_id in file["session_ids"]]
            subagent_folders += [match.path.parent / name / "subagents" for name in file["session_ids"]]
        if not run.members or (file and file["kind"] != "transcript"):
            run.ending = "no result"  # until one is found
    if subagent_folders := [folder for folder in subagent_folders if folder.is_dir()]:
        reading.ingest(subagent_folders)
        for path in (path for folder in subagent_folders for path in folder.rglob("*.json*")):
            reading.note_input(path)
    if source.sidecar:
        _read_sidecars(reading, source.sidecar, f"{key}.sidecar", list(zip(matches, runs, strict=True)))
    return runs


def run_named_by(match: Match, reading: Reading, source: Source, key: str) -> Run:
    """A run with no rep in its path gets 0, to be numbered later."""
    arm, task, rep = match.fields.get("arm", source.arm), match.fields.get("task"), match.fields.get("rep", "0")
    if arm is None or task is None:
        missing = "{arm}, or an `arm` key" if arm is None else "{task}"
        raise InputError(f"{key}.path: the pattern needs {missing}, as in 'runs/{{arm}}/{{task}}.jsonl'")
    setting = match.fields.get("setting", source.setting)
    run = Run(setting, arm, task, int(rep) if rep.isascii() and rep.isdigit() else rep, reading.shown(match.path))
    run.is_numbered = "rep" in match.fields
    return run


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _read_sidecars(reading: Reading, sidecar: Sidecar, key: str, found: list[tuple[Match, Run]]) -> None:
    documents: list[tuple[Run, Path, Any]] = []
    for match, run in found:
        name = sidecar.file
        for placeholder, value in match.fields.items():
            name = name.replace(f"{{{placeholder}}}", value)
        if (path := match.path.parent / name).is_file():
            reading.note_input(path)
            try:
                documents.append((run, path, json.loads(read_user_text(path))))
            except (ValueError, RecursionError, InputError):
                reading.study.notices.append(f"{reading.shown(path)} is not JSON, so what it says is unknown")
    if not documents:
        raise InputError(f"{key}.file: no run has a readable {sidecar.file!r} beside it")
    readers: dict[str, Callable[[Any], Any]] = {"passed": to_bool, "started_at": to_time, "commit": str}
    for field, read in readers.items():
        if their_key := getattr(sidecar, field):
            _fill(reading, f"{key}.{field}", their_key, documents, field, read)


def _fill(
    reading: Reading,
    key: str,
    their_key: str,
    documents: list[tuple[Run, Path, Any]],
    field: str,
    read: Callable[[Any], Any],
) -> None:
    known = sorted({str(name) for _, _, document in documents if isinstance(document, dict) for name in document})  # pyright: ignore[reportUnknownArgumentType, reportUnknownVariableType]
    if their_key not in known and their_key.partition(".")[0] not in known:
        raise InputError(f"{key}: no sidecar has the key {their_key!r}; {suggest(their_key, known)}")
    for run, path, document in documents:
        try:
            if (value := dig(document, their_key)) is not None:
                setattr(run, field, read(value))
        except ValueError as error:
            raise InputError(f"{reading.shown(path)}: {their_key}: {error}") from error
