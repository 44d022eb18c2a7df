"""An open store: one command's exclusive use of the archive and the database."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import duckdb
from filelock import FileLock, Timeout
from xxhash import xxh3_64_hexdigest

from ..ingest.disk import write_atomically
from ..ingest.jobs import DAMAGED_STAMP, MISSING_STAMP, READER_VERSION, Examined, piece_id_of
from ..models.errors import CostreplayError
from ..sql.database import Database, Row, query_text, schema_text
from ..sql.runner import Runner, model_files, tables_read
from ..sql.user_query import user_query
from . import filled
from .folder import StoreFolder
from .intake import Intake, Progress, Scan
from .pool import RunJobs, in_this_process
from .prices import USER_FILE, PriceBook
from .rulesets import RuleHistory, RuleSet
from .spool import archive_spool

if TYPE_CHECKING:
    from ..classify.labels import Label

_QUIET_WAIT_SECONDS = 2
_MOST_PIECES_NAMED = 10
_SIGNS_OF_A_FULL_DISK = ("No space left", "quota", "File too large", "not enough space")


class Host(NamedTuple):
    """What the program that opens a store lends it."""

    notify: Callable[[str], None] = lambda _message: None
    run_jobs: RunJobs = in_this_process
    progress: Progress | None = None
    # It reads only `selected_requests`, so a new database need hold no more. Any other host then rebuilds it in full.
    needs_only_costs: bool = False


class Selection(NamedTuple):
    """The filters that `selected_requests` applies. Times are UTC without a zone; `until` is exclusive."""

    since: datetime | None = None
    until: datetime | None = None
    project: str | None = None
    branch: str | None = None
    label: str | None = None


class Ledger:
    def __init__(self, folder: StoreFolder, host: Host) -> None:
        self.folder, self.host = folder, host
        self._runner: Runner | None = None
        self._database: Database | None = None
        self._is_skimmed = False
        self._known_labels: Mapping[int, Label] = {}

    @property
    def database(self) -> Database:
        """For statements that read no model; `rows` is for the rest."""
        if self._database is None:
            self._open()
        assert self._database is not None
        return self._database

    @cached_property
    def prices(self) -> PriceBook:
        return PriceBook.of_store(self.folder.path)

    @cached_property
    def rules(self) -> RuleHistory:
        return RuleHistory(self.folder.rules)

    def ingest(self, roots: list[Path] | None = None) -> Scan:
        """Reads what is new at `roots`, or in those of Claude Code's own folders that exist."""
        archive_spool(self)
        self.inputs_changed()
        return self._intake().read_files(roots)

    def adopt_pieces(self) -> list[str]:
        """Loads whatever was put in the archive. Returns what is wrong with any piece that is damaged or missing."""
        return [f"{piece.path}: {piece.problem}" for piece in self._adopt(None)]

    def replay(self) -> list[str]:
        """Rebuilds the database from the archive. The old one is kept if it may hold what the archive has lost."""
        from . import rebuild

        self.close()
        earlier = rebuild.set_aside(self.folder)
        self._connect()
        lost = self._adopt(earlier)
        for gap in () if lost else self.database.rows(query_text("store/gaps")):
            self.host.notify(f"warning: the archive lacks part of {gap['path']}, from line {gap['first_line']}")
        lost_ids = [piece_id_of(Path(piece.path).name) or 0 for piece in lost]
        if kept := rebuild.settle(self.folder, earlier, lost_ids):
            self.host.notify(f"the database as it was before is kept in {kept}")
        return [f"{piece.path}: {piece.problem}" for piece in lost]

    def use_prices(self, text: str, origin: str) -> None:
        """Keeps the user's price file, in place of any before it, if it has no mistake."""
        PriceBook(text, origin).check()
        write_atomically(self.folder.path / USER_FILE, text.encode())
        self.inputs_changed()

    def use_rules(self, rules: RuleSet, labels: "Mapping[int, Label]") -> None:
        """`labels` saves parsing again the calls that were just labelled under these rules."""
        self.rules.activate(rules)
        self.inputs_changed()
        self._known_labels = labels
        self.prepare(["labels"])

    def select(self, selection: Selection) -> None:
        self.database.set_variables(**selection._asdict())

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        """Runs a file of `sql/queries`, once the models that it reads are up to date."""
        sql = query_text(query)
        self.prepare(tables_read(sql))
        return self.database.rows(sql, **parameters)

    def row(self, query: str, **parameters: Any) -> Row:
        return self.rows(query, **parameters)[0]

    def prepare(self, models: Iterable[str] | None = None) -> None:
        """Brings these models, or all of them and the public views, up to date."""
        database = self.database
        self._runner = self._runner or Runner(
            database,
            {
                "prices": lambda: filled.prices(database, self.prices),
                "model_names": lambda: filled.model_names(database, self.prices),
                "labels": lambda: filled.labels(database, self.rules.active, self._known_labels),
            },
        )
        self._runner.prepare(model_files() if models is None else models)

    @contextmanager
    def user_query(self, sql: str) -> Generator[duckdb.DuckDBPyRelation]:
        self.prepare()
        self.close()
        with user_query(self.folder.database, sql) as relation:
            yield relation

    def inputs_changed(self) -> None:
        """Call after changing the pieces, the prices or the rules."""
        self._runner = None
        self.__dict__.pop("prices", None)

    def close(self) -> None:
        self.inputs_changed()
        if self._database:
            self._database.close()
            self._database = None

    def _open(self) -> None:
        if self.folder.replaying.exists():
            self.host.notify("finishing a replay that was cut short")
            self.replay()
        elif not self._connect():
            self.host.notify("this version of costreplay reads the archive differently; rebuilding the database")
            self.replay()
        elif self._is_skimmed and (not self.host.needs_only_costs or self.rules.after_upgrade()):
            self._read_in_full()
        else:
            self.adopt_pieces()
        if upgraded := self.rules.after_upgrade():
            from .reclassify import apply_upgrade

            apply_upgrade(self, upgraded)

    def _read_in_full(self) -> None:
        examined = self.database.rows(query_text("store/known_files"))
        self.replay()
        self.database.insert(
            "files", (file for file in examined if file["stamp"] not in (DAMAGED_STAMP, MISSING_STAMP))
        )

    def _adopt(self, earlier: Mapping[int, Row] | None) -> list[Examined]:
        self.inputs_changed()
        intake = self._intake()
        lost = intake.adopt_pieces(earlier)
        messages = [f"warning: {piece.path}: {piece.problem}" for piece in lost]
        messages += [f"{piece.path}: {piece.problem}. It was written anew from its source" for piece in intake.healed]
        for message in messages[:_MOST_PIECES_NAMED]:
            self.host.notify(message)
        if len(messages) > _MOST_PIECES_NAMED:
            self.host.notify(f"in all, {len(intake.healed):,} pieces were written anew and {len(lost):,} are lost")
        return lost

    def _connect(self) -> bool:
        """False if another release made the database."""
        self._database = Database(self.folder.database)
        full = xxh3_64_hexdigest(f"{READER_VERSION}\n{schema_text()}".encode())
        skimmed = f"{full} skimmed"
        may_skim = self.host.needs_only_costs and not self.rules.after_upgrade()
        found = self._database.schema_fingerprint(if_empty=skimmed if may_skim else full)
        self._is_skimmed = found == skimmed
        return found in (full, skimmed)

    def _intake(self) -> Intake:
        database = self.database
        return Intake(self.folder, database, self.host.run_jobs, self.host.progress, is_skimming=self._is_skimmed)


@contextmanager
def open_ledger(path: Path, host: Host | None = None) -> Generator[Ledger]:
    """Waits for any other command on the store. Faults of the disk or the database become `CostreplayError`s."""
    folder, host = StoreFolder(path), host or Host()
    try:
        folder.create()
        with _locked(folder, host):
            folder.prepare()
            if folder.forgetting.exists():
                from .scrub import finish_forgetting

                host.notify("finishing a forget that was cut short")
                finish_forgetting(folder, host.notify)
            ledger = Ledger(folder, host)
            try:
                yield ledger
            finally:
                ledger.close()
    except BrokenPipeError:
        raise
    except (OSError, duckdb.Error) as error:
        raise CostreplayError(_explain(error, folder)) from error
    except RuntimeError as error:
        # DuckDB's word for Ctrl-C.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise


@contextmanager
def _locked(folder: StoreFolder, host: Host) -> Generator[None]:
    lock = FileLock(folder.lock)
    try:
        lock.acquire(timeout=_QUIET_WAIT_SECONDS)
    except Timeout:
        host.notify(f"waiting for another costreplay command on {folder.path}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _explain(error: OSError | duckdb.Error, folder: StoreFolder) -> str:
    reason = str(error).partition("\n")[0]
    if any(sign in reason for sign in _SIGNS_OF_A_FULL_DISK):
        return f"the disk that holds {folder.path} is full. Nothing is lost: free some space and run the command again"
    if isinstance(error, OSError):
        return f"{error.filename or folder.path}: {error.strerror or error}"
    return f"the database failed: {reason}\nIf {folder.database} is damaged, `costreplay replay` rebuilds it."
