"""What the readers of all source kinds share: paths, the files used, and the store's record of them."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from ..ingest.discovery import Found
from ..ledger.ledger import Ledger
from ..sql.database import Row
from .study import Input, Study


class Reading:
    def __init__(self, ledger: Ledger, study: Study) -> None:
        self.ledger, self.study = ledger, study
        self.folder = study.path.parent
        self._inputs: dict[str, Input] = {}
        self._sources: dict[str, list[Row]] | None = None
        # Real places, by the way that the manifest leads to them.
        self._ways = {self.folder: "", self.folder.resolve(): ""}

    def resolve(self, path: str) -> Path:
        found = self.folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on an unknown `~name`)
        if "\0" not in path and not path.startswith("~") and not Path(path).is_absolute():
            self._ways.setdefault(Path(os.path.realpath(found)), path)
        return found

    def shown(self, path: str | Path) -> str:
        """Relative to the manifest where possible, so that a report does not depend on where it was made."""
        for place, way in self._ways.items():
            if Path(path).is_relative_to(place):
                return Found((way / Path(path).relative_to(place)).as_posix()).name
        return Found(str(path).replace(str(Path.home()), "~", 1)).name

    def note_input(self, path: Path, archived_bytes: int = 0) -> None:
        try:
            with path.open("rb") as file:
                entry = Input(self.shown(path), path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())
        except OSError:
            entry = Input(self.shown(path), archived_bytes, None)
        self._inputs[entry.path] = entry

    @property
    def inputs(self) -> list[Input]:
        return sorted(self._inputs.values())

    def ingest(self, paths: Iterable[Path]) -> None:
        self.study.notices += self.ledger.ingest(list(paths)).unreadable
        self._sources = None

    @property
    def sources(self) -> dict[str, list[Row]]:
        """Each file's versions in the store, oldest first, by its real path."""
        if self._sources is None:
            self._sources = {}
            for row in self.ledger.rows("study/sources"):
                self._sources.setdefault(row["path"], []).append(row)
        return self._sources

    def source_of(self, path: Path) -> Row | None:
        return self.sources.get(Found(os.path.realpath(path)).name, [None])[-1]

    def rows_for_sessions(self, query: str, session_ids: Iterable[str]) -> list[Row]:
        return self.ledger.rows(query, session_ids="\0".join(sorted(set(session_ids))))
