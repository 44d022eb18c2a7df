"""The manifest for a folder or a file of results that has none."""

import os
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from ...models.errors import InputError
from ...models.formats import counted, listed
from ...models.manifest import Manifest, Source
from .cells import dig, to_name
from .harnesses.records import short_names
from .harnesses.source import HARNESSES, find_results
from .reading import folder_of
from .tables.columns import nearest
from .tables.formats import read_table
from .tables.table import Table, words

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".sqlite", ".sqlite3", ".db", ".eval")
# Our name for a column, and then what else tables call it, the likeliest first.
_COLUMN_NAMES = {
    "arm": ("condition", "variant", "configuration", "treatment", "config", "strategy", "mode", "agent", "model"),
    "task": ("task id", "task name", "case", "case id", "test case", "eval id", "instance id", "scenario", "id"),
    "rep": ("repeat", "repetition"),
    "passed": ("success", "pass", "correct", "resolved"),
}


class _Table(NamedTuple):
    path: Path
    # Those that need an entry in the manifest.
    columns: dict[str, str]
    # Empty if it has no column for them.
    arms: set[str]
    # Its tasks are in an `id` that no two arms share, which may only number the rows.
    is_doubtful: bool


def is_results(path: Path) -> bool:
    """As opposed to a manifest. Not pathlib's tests, which raise on some paths."""
    return os.path.isdir(path) or (path.suffix.lower() in _SUFFIXES and os.path.isfile(path))  # noqa: PTH112, PTH113


def folder_manifest(path: Path, store: Path) -> Manifest:
    """Its paths are relative to the folder, which for a file is the one that holds it."""
    if manifest := harness_manifest(path, store) or table_manifest(path):
        return manifest
    name_what_it_lacks(path)
    titles = listed([harness.title for harness in HARNESSES.values()], len(HARNESSES))
    raise InputError(
        f"{path} holds {'no study.toml, ' * path.is_dir()}no table with columns for the arm and the task, and none of "
        f"the results that {titles} write.\n"
        "For a table, call those columns `arm` and `task`, or name them under `columns` in a manifest.\n"
        'For a file for each run, write a manifest with a source of the kind "files"; `costreplay study schema` lists '
        "its keys.\nFor Claude Code's sessions, `costreplay study init` drafts a manifest."
    )


def name_what_it_lacks(path: Path) -> None:
    """For a file that can only be a table, and was not taken for one of runs."""
    if path.suffix.lower() not in (".csv", ".tsv") or not path.is_file():
        return
    if len((table := _read(path)).rows) < 2:
        raise InputError(f"{path} has {counted(len(table.rows), 'row')} under its header; a comparison needs two runs")
    if lacking := [ours for ours in ("arm", "task") if ours not in _named_columns(table)]:
        if empty := [name for name in table.names() if " ".join(words(name)) in lacking]:
            raise InputError(f"{path}: the column {empty[0]!r} is empty, and every run needs an arm and a task")
        names = listed([f"`{name}`" for name in lacking])
        raise InputError(
            f"{path} has no column for the {' or the '.join(lacking)}; {nearest(lacking[0], table.names())}\n"
            f"Call {'those columns' if lacking[1:] else 'that column'} {names}, or name the columns in a manifest."
        )


def harness_manifest(path: Path, store: Path) -> Manifest | None:
    found = find_results(path, store)
    if len(found) > 1:
        places = [f"{HARNESSES[kind].title} in {os.path.commonpath(paths)}" for kind, paths in found.items()]
        raise InputError(f"{path} holds the results of more than one harness; name one: {'; '.join(places)}")
    sources = [{"kind": kind, "path": "." if path.is_dir() else _relative(path, path.parent)} for kind in found]
    return _manifest(path, sources)


def table_manifest(path: Path) -> Manifest | None:
    """Of the tables in the folder, or else of those one folder down."""
    folder = folder_of(path)
    tables = _tables(path.glob("*")) or _tables(path.glob("*/*")) if path.is_dir() else _tables([path])
    # A table for each arm needs no column for it.
    tables = [table for table in tables if table.arms] or (tables if len(tables) > 1 else [])
    # Tables that share an arm may be copies or other experiments, so they are never pooled.
    are_settings = any(one.arms & other.arms for one, other in combinations(tables, 2))
    names = short_names(table.path.with_suffix("") for table in tables)
    sources: list[dict[str, Any]] = []
    for table in tables:
        name = names[table.path.with_suffix("")]
        source = {"kind": "table", "path": _relative(table.path, folder), "columns": table.columns}
        source |= {"setting": are_settings and name, "arm": not table.arms and name}
        sources.append({key: value for key, value in source.items() if value})
    return _manifest(path, sources)


def table_arms(manifest: Manifest, folder: Path) -> list[str]:
    """For tables that cannot be read into runs yet."""
    arms = [source.arm for source in manifest.sources if source.arm]
    for table in (_read(folder / (source.path or "")) for source in manifest.sources if not source.arm):
        found = _named_columns(table)
        arms += [arm for arm, *_ in _cells(table, *(found[name] for name in ("arm", "task") if name in found))]
    return list({arm.casefold(): arm for arm in arms}.values())


def table_notices(manifest: Manifest) -> list[str]:
    """What was taken for what."""
    notices: list[str] = []
    for source in (source for source in manifest.sources if source.kind == "table"):
        taken = [f"as the arm {source.arm}" if source.arm else f"with arms from {source.columns.arm or 'arm'!r}"]
        taken += [f"{ours} from {theirs!r}" for ours, theirs in source.columns if theirs and ours != "arm"]
        taken += ["as a setting of its own"] * bool(source.setting)
        notices.append(f"{source.path} is read as a table of runs, {', '.join(taken)}")
    return notices


def _tables(paths: Iterable[Path]) -> list[_Table]:
    """One of each name, as `runs.csv` and `runs.json` are the same runs."""
    tables: dict[Path, _Table] = {}
    faults: list[InputError] = []
    for path in sorted(paths):
        if path.suffix.lower() in _SUFFIXES and path.is_file() and path.with_suffix("") not in tables:
            try:
                tables |= {path.with_suffix(""): table for table in filter(None, [_table(path)])}
            except InputError as fault:
                faults += [fault] * (path.suffix.lower() in (".csv", ".tsv"))
    sure = {table.columns.get("task") for table in tables.values() if not table.is_doubtful}
    if faults and not sure:
        raise faults[0]
    return [table for table in tables.values() if table.columns.get("task") in sure]


def _read(path: Path) -> Table:
    wanted = {name for ours, theirs in _COLUMN_NAMES.items() for name in (ours, *theirs)}
    return read_table(path, Source(kind="table", path=path.name), path.name, wanted)


def _by_words(table: Table) -> dict[str, str]:
    return {" ".join(words(name)): name for name, cells in table.columns().items() if cells}


def _named_columns(table: Table) -> dict[str, str]:
    spelt = _by_words(table)
    return {
        ours: spelt[name]
        for ours, theirs in _COLUMN_NAMES.items()
        if (name := next((name for name in (ours, *theirs) if name in spelt), None))
    }


def _table(path: Path) -> _Table | None:
    table = _read(path)
    spelt, found = _by_words(table), _named_columns(table)
    if len(table.rows) < 2 or not ("task" in found or "size" in spelt):
        return None
    cell = [found[ours] for ours in ("arm", "task") if ours in found]
    is_id = words(found.get("task", "")) == ["id"]
    is_doubtful = is_id and len(_values(table, *cell)) == len(_values(table, found["task"]))
    arms = {arm for (arm,) in _values(table, found["arm"])} if "arm" in found else set[str]()
    # A column such as `model` that never changes is no arm.
    if len(arms) == 1 and words(found["arm"]) in (["model"], ["agent"], ["mode"]):
        arms, _ = set[str](), found.pop("arm")
    # Runs of one arm and task on several models are not repeats of each other.
    model = None if "setting" in spelt else spelt.get("model")
    if model and "task" in found and len(_values(table, *cell, model)) > len(_values(table, *cell)):
        found["setting"] = model
    return _Table(path, {ours: name for ours, name in found.items() if words(name) != [ours]}, arms, is_doubtful)


def _cells(table: Table, *columns: str) -> list[list[str]]:
    """Without rows such as totals and notes, which lack one."""
    rows = ([dig(row.cells, column) for column in columns] for row in table.rows)
    return [[str(cell).strip() for cell in row] for row in rows if None not in row and "" not in row]


def _values(table: Table, *columns: str) -> set[tuple[str, ...]]:
    return {tuple(map(str.casefold, row)) for row in _cells(table, *columns)}


def _relative(path: Path, folder: Path) -> str:
    name = path.relative_to(folder).as_posix()
    return f"./{name}" if name.startswith("~") else name


def _manifest(path: Path, sources: list[dict[str, Any]]) -> Manifest | None:
    title = to_name(path.name if path.is_dir() else path.stem)
    try:
        return Manifest.model_validate({"title": title, "sources": sources}) if sources else None
    except ValidationError as error:
        raise InputError(f"{path}: a manifest cannot hold a name that is not UTF-8; rename the file") from error
