"""Gets new bytes into the archive and their rows into the database."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..ingest.discovery import Found, default_folders, find_files
from ..ingest.disk import UNFINISHED_SUFFIX
from ..ingest.jobs import DAMAGED_STAMP, Archived, Done, Examined, Job, Span, piece_id_of, piece_path
from ..sql.database import Database, query_text, seen_tables
from ..sql.runner import last_load_number
from .folder import StoreFolder
from .pool import RunJobs

# Large enough that starting a process pays, and small enough to keep all workers busy to the end.
_JOB_BYTES = 24 * 1024**2
_BYTES_PER_FILE_OPENED = 20_000
_JOBS_PER_LOAD = 100
_COMPRESSION_RATIO = 6

# Wraps the results of that many jobs, to show how far they are.
Progress = Callable[[Iterator[Done], int], Iterable[Done]]
Item = TypeVar("Item")


class Scan(NamedTuple):
    """What an ingest made of the files that it found."""

    looked_in: list[Path]
    # Files with new content, by kind.
    read: Counter[str]
    new_bytes: int
    unchanged: int
    passed_over: list[str]
    unreadable: list[str]

    @property
    def recognised(self) -> int:
        return self.read.total() + self.unchanged

    def nothing_found(self) -> str:
        return f"found no Claude Code transcripts in {' or '.join(map(str, self.looked_in))}"


class Intake:
    def __init__(self, folder: StoreFolder, database: Database, run_jobs: RunJobs, progress: Progress | None) -> None:
        self._folder, self._database = folder, database
        self._run_jobs, self._progress = run_jobs, progress

    def read_files(self, given: list[Path] | None) -> Scan:
        """Reads the given files and folders, or those of Claude Code's own that exist."""
        looked_in = default_folders() if given is None else given
        roots = [folder for folder in looked_in if folder.exists()] if given is None else given
        known = {row["path"]: row for row in self._database.rows(query_text("store/known_files"))}
        changed: list[Found] = []
        as_before: list[Examined] = []
        for found in find_files(roots, avoid=self._folder.path):
            row = known.get(found.name)
            if row and found.stamp and row["stamp"] == found.stamp:
                as_before.append(Examined(found.name, found.stamp, row["kind"]))
            else:
                changed.append(found)
        if gone := [path for path, row in known.items() if not row["stamp"] and not os.path.lexists(path)]:
            self._database.delete("files", "path", gone)
        archived = self._archived([found.name for found in changed if found.size])
        batches = _batches((found.size, (found, archived.get(found.name))) for found in changed)
        examined = self._run([Job(self._folder.archive, self._folder.staging, files, []) for files in batches])
        return _summarise(looked_in, examined + as_before)

    def adopt_pieces(self) -> list[str]:
        """Loads the pieces that only the archive has. Returns what is wrong with any that are newly found damaged."""
        loaded = set(self._database.rows(query_text("store/piece_ids"))[0]["piece_ids"] or ())
        names = os.listdir(self._folder.archive)  # noqa: PTH208 (pathlib would double the time of a refresh)
        for name in names:
            if name.endswith(UNFINISHED_SUFFIX):
                (self._folder.archive / name).unlink()
        orphans = {piece_id for name in names if (piece_id := piece_id_of(name)) is not None} - loaded
        if not orphans:
            return []
        known = self._database.rows(query_text("store/known_files"))
        orphans -= {piece_id_of(Path(row["path"]).name) for row in known if row["stamp"] == DAMAGED_STAMP}
        sizes = {piece_id: piece_path(self._folder.archive, piece_id).stat().st_size for piece_id in sorted(orphans)}
        batches = _batches((size * _COMPRESSION_RATIO, piece_id) for piece_id, size in sizes.items())
        damaged = self._run([Job(self._folder.archive, self._folder.staging, [], ids) for ids in batches])
        return [f"{piece.path}: {piece.problem}" for piece in damaged]

    def _archived(self, paths: list[str]) -> dict[str, Archived]:
        archived: dict[str, Archived] = {}
        for row in self._database.rows(query_text("store/latest_spans"), paths="\0".join(paths)) if paths else ():
            file = archived.setdefault(row["path"], Archived(row["kind"], row["generation"], []))
            file.spans.append(Span(*(row[field] for field in Span._fields)))
        return archived

    def _run(self, jobs: list[Job]) -> list[Examined]:
        if not jobs:
            return []
        self._folder.clear_staging()
        results = self._run_jobs(jobs)
        examined: list[Examined] = []
        waiting: list[Done] = []
        try:
            for done in self._progress(results, len(jobs)) if self._progress else results:
                examined += done.examined
                waiting.append(done)
                if len(waiting) == _JOBS_PER_LOAD:
                    self._load(waiting)
                    waiting = []
            self._load(waiting)
        finally:
            self._folder.clear_staging()
        return examined

    def _load(self, results: list[Done]) -> None:
        """One transaction, so a file counts as examined only together with its rows."""
        staged: dict[str, list[Path]] = defaultdict(list)
        for done in results:
            for table, path in done.staged.items():
                staged[table].append(path)
        examined = [file for done in results for file in done.examined]
        # A byte that is not UTF-8 becomes three.
        longest_row = 3 * max((done.longest_piece for done in results), default=0)
        with self._database.transaction():
            load_number = last_load_number(self._database) + 1
            for table, paths in staged.items():
                self._database.load(table, paths, longest_row)
            if staged:
                self._settle_pieces(load_number)
            if examined:
                self._database.delete("files", "path", [file.path for file in examined])
                self._database.insert("files", (file._asdict() for file in examined))
        for paths in staged.values():
            for path in paths:
                path.unlink()

    def _settle_pieces(self, load_number: int) -> None:
        self._database.rows(query_text("store/number_new_pieces"), load_number=load_number)
        if superseded := self._database.rows(query_text("store/supersede_pieces"), load_number=load_number):
            for table in seen_tables():
                self._database.delete(table, "piece_id", [row["piece_id"] for row in superseded])
        self._database.rows(query_text("store/clear_healed_pieces"))


def _batches(sized: Iterable[tuple[int, Item]]) -> list[list[Item]]:
    """Largest first, so that no worker is left alone with a long job at the end."""
    batches: list[list[Item]] = []
    room = 0
    for size, item in sorted(sized, key=lambda pair: -pair[0]):
        if room <= 0:
            batches.append([])
            room = _JOB_BYTES
        batches[-1].append(item)
        room -= size + _BYTES_PER_FILE_OPENED
    return batches


def _summarise(looked_in: list[Path], examined: list[Examined]) -> Scan:
    return Scan(
        looked_in=looked_in,
        read=Counter(file.kind for file in examined if file.kind and file.new_bytes),
        new_bytes=sum(file.new_bytes for file in examined),
        unchanged=sum(1 for file in examined if file.kind and not file.new_bytes),
        passed_over=sorted(file.path for file in examined if not file.kind and not file.problem),
        unreadable=sorted(f"{file.path} {file.problem}" for file in examined if file.problem),
    )
