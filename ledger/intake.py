"""Gets new bytes into the archive and their rows into the database."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from xxhash import xxh3_64_hexdigest

from ..ingest.discovery import Found, default_folders, find_files
from ..ingest.disk import UNFINISHED_SUFFIX
from ..ingest.jobs import DAMAGED_STAMP, MISSING_STAMP, Archived, Done, Examined, Job, Span, piece_id_of, piece_path
from ..ingest.packs import sum_of_ids, sum_of_names
from ..sql.database import Database, Row, query_text, seen_tables
from ..sql.runner import last_load_number
from .folder import StoreFolder
from .pool import RunJobs

if TYPE_CHECKING:
    from ..ingest.archive import Archive

_JOB_BYTES = 64 * 1024**2
_LAST_JOB_BYTES = 8 * 1024**2
_JOBS_TO_COME = 8
_BYTES_PER_FILE_OPENED = 20_000
_JOBS_PER_LOAD = 50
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
    def __init__(
        self,
        folder: StoreFolder,
        database: Database,
        run_jobs: RunJobs,
        progress: Progress | None,
        *,
        is_skimming: bool,
    ) -> None:
        self._folder, self._database = folder, database
        self._run_jobs, self._progress = run_jobs, progress
        self._is_skimming = is_skimming
        self.healed: list[Examined] = []

    def read_files(self, given: list[Path] | None) -> Scan:
        """Reads the given files and folders, or those of Claude Code's own that exist."""
        looked_in = default_folders() if given is None else given
        roots = [folder for folder in looked_in if folder.exists()] if given is None else given
        known = {row["path"]: row for row in self._database.rows(query_text("store/known_files"))}
        changed: list[Found] = []
        as_before: list[Examined] = []
        for found in find_files(roots, avoid=self._folder.path):
            row = known.get(_unnamed(found.name))
            if row and found.stamp and row["stamp"] == found.stamp:
                as_before.append(Examined(found.name, found.stamp, row["kind"]))
            else:
                changed.append(found)
        if gone := [path for path, row in known.items() if row["problem"] and self._is_over(row)]:
            self._database.delete("files", "path", gone)
        archived = self._archived([found.name for found in changed if found.size])
        batches = _batches((found.size, (found, archived.get(found.name))) for found in changed)
        examined = self._run([self._job(files, []) for files in batches])
        return _summarise(looked_in, examined + as_before)

    def adopt_pieces(self, earlier: Mapping[int, Row] | None = None) -> list[Examined]:
        """Loads the pieces that only the archive has, and heals lost ones. Returns those newly found beyond healing.

        `earlier` has the pieces that the database knew before it was set aside.
        """
        loaded = set[int](self._database.rows(query_text("store/piece_ids"))[0]["piece_ids"] or ())
        names = os.listdir(self._folder.archive)  # noqa: PTH208 (pathlib would double the time of a refresh)
        for name in names:
            if name.endswith(UNFINISHED_SUFFIX):
                (self._folder.archive / name).unlink(missing_ok=True)
        if sum_of_names(names) == sum_of_ids(loaded) and not earlier:
            return []
        archived = set(self._archive.piece_ids())
        files = self._database.rows(query_text("store/known_files"))
        reported = {(piece_id_of(Path(row["path"]).name), row["stamp"]) for row in files if row["problem"]}
        known = dict(earlier or {})
        if loaded - archived:
            known |= {row["piece_id"]: row for row in self._database.rows(query_text("store/piece_headers"))}
        lost = self._adopt(piece_id for piece_id in archived - loaded if (piece_id, DAMAGED_STAMP) not in reported)
        missing = sorted(piece_id for piece_id in known.keys() - archived if (piece_id, MISSING_STAMP) not in reported)
        lost |= {piece_id: self._missing(known[piece_id]) for piece_id in missing}
        return self._heal(lost, known, loaded) if lost else []

    def _adopt(self, piece_ids: Iterable[int]) -> dict[int, Examined]:
        """Returns the damaged ones."""
        sized = [(self._archive.size_of(piece_id) * _COMPRESSION_RATIO, piece_id) for piece_id in sorted(piece_ids)]
        damaged = self._run([self._job([], ids) for ids in _batches(sized)])
        return {piece_id_of(Path(piece.path).name) or 0: piece for piece in damaged}

    @cached_property
    def _archive(self) -> "Archive":
        from ..ingest.archive import Archive

        return Archive(self._folder.archive)

    def _is_over(self, file: Row) -> bool:
        """Whether a problem has ended: the file that had it is gone, or the missing piece is back."""
        if file["stamp"] == MISSING_STAMP:
            return self._archive.has(piece_id_of(Path(file["path"]).name) or 0)
        return not os.path.lexists(file["path"])

    def _missing(self, piece: Row) -> Examined:
        path = Found(str(piece_path(self._folder.archive, piece["piece_id"]))).name
        problem = f"archive piece is missing; it held {piece['path']} from line {piece['first_line']}"
        return Examined(path, MISSING_STAMP, problem=problem)

    def _heal(self, lost: dict[int, Examined], known: Mapping[int, Row], loaded: set[int]) -> list[Examined]:
        from ..ingest.healing import heal

        archive = self._archive
        healed = {piece_id for piece_id in lost if heal(archive, self._folder.forgotten, piece_id, known.get(piece_id))}
        self._adopt(healed - loaded)
        self.healed = [lost.pop(piece_id) for piece_id in sorted(healed)]
        self._load([Done({}, list(lost.values()))])
        return list(lost.values())

    def _job(self, files: list[tuple[Found, Archived | None]], piece_ids: list[int]) -> Job:
        folder = self._folder
        return Job(folder.archive, folder.staging, folder.forgotten, files, piece_ids, self._is_skimming)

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
        to_blank: list[int] = []
        try:
            for done in self._progress(results, len(jobs)) if self._progress else results:
                examined += done.examined
                to_blank += done.to_blank
                waiting.append(done)
                # Once loaded, a piece is never looked at again, so it must be blanked first.
                if len(waiting) >= _JOBS_PER_LOAD and not to_blank:
                    self._load(waiting)
                    waiting = []
            for piece_id in to_blank:
                from ..ingest.healing import blank

                blank(self._archive, self._folder.forgotten, piece_id)
            self._load(waiting)
        finally:
            results.close()
            self._folder.clear_staging()
        return examined

    def _load(self, results: list[Done]) -> None:
        """One transaction, so a file counts as examined only together with its rows."""
        staged: dict[str, list[Path]] = defaultdict(list)
        for done in results:
            for table, path in done.staged.items():
                staged[table].append(path)
        examined = [file for done in results for file in done.examined]
        with self._database.transaction():
            load_number = last_load_number(self._database) + 1
            for table, paths in staged.items():
                self._database.load(table, paths)
            if staged:
                self._settle_pieces(load_number)
            if examined:
                names = [file.path for file in examined]
                self._database.delete("files", "path", [*names, *map(_unnamed, names)])
                listed = (file if file.problem else file._replace(path=_unnamed(file.path)) for file in examined)
                self._database.insert("files", (file._asdict() for file in listed))
        for path in (path for done in results for path in done.staged.values()):
            path.unlink()

    def _settle_pieces(self, load_number: int) -> None:
        self._database.rows(query_text("store/number_new_pieces"), load_number=load_number)
        if superseded := self._database.rows(query_text("store/supersede_pieces"), load_number=load_number):
            for table in seen_tables():
                self._database.delete(table, "piece_id", [row["piece_id"] for row in superseded])
        self._database.rows(query_text("store/clear_healed_pieces"), load_number=load_number)


def _unnamed(path: str) -> str:
    """A path names its project and its session, which may have been forgotten."""
    return xxh3_64_hexdigest(path.encode())


def _batches(sized: Iterable[tuple[int, Item]]) -> list[list[Item]]:
    """Large at first, since each has a cost of its own, and ever smaller, so that the workers finish together."""
    weighed = sorted(((size + _BYTES_PER_FILE_OPENED, item) for size, item in sized), key=lambda pair: -pair[0])
    batches: list[list[Item]] = []
    room, left = 0, sum(weight for weight, _ in weighed)
    for weight, item in weighed:
        if room <= 0:
            batches.append([])
            room = min(max(left // _JOBS_TO_COME, _LAST_JOB_BYTES), _JOB_BYTES)
        batches[-1].append(item)
        room, left = room - weight, left - weight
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
