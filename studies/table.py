"""A table as any format gives it: numbered rows of named cells."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

from ..models.errors import InputError
from .cells import ABSENT, dig

_DEEPEST_NAMED = 8


class Row(NamedTuple):
    # As a spreadsheet or an editor counts; in a JSON list or a database, from 1.
    number: int
    cells: dict[str, Any]


@dataclass
class Table:
    path: Path
    rows: list[Row]
    # Where semicolons part the cells, either decimal mark is likely.
    usual_mark: str | None = "."
    repeated_names: set[str] = field(default_factory=set[str])

    def names(self) -> list[str]:
        """Those of its columns, then the dotted paths inside them."""
        names: dict[str, None] = {}
        level = [("", row.cells) for row in self.rows]
        for _ in range(_DEEPEST_NAMED):
            cells = [(f"{prefix}{name}", value) for prefix, keys in level for name, value in keys.items()]
            names.update((name, None) for name, _value in cells)
            level = [(f"{name}.", cast("dict[str, Any]", value)) for name, value in cells if isinstance(value, dict)]
        return list(names)

    def find(self, name: str, names: list[str]) -> str | None:
        """The table's spelling of a column or a dotted path."""
        is_exact = any(dig(row.cells, name, ABSENT) is not ABSENT for row in self.rows)
        found = [name] if is_exact else [other for other in names if folded(other) == folded(name)]
        if len(found) > 1 or self.repeated_names.intersection(found):
            raise InputError(f"{self.path}: more than one column is called {found[0]!r}; rename all but one")
        return found[0] if found else None


def folded(name: str) -> str:
    """`Cost (USD)` is `cost_usd`. `costUsd` is not: a harness's own key may mean something else, so it is mapped."""
    return " ".join(re.findall(r"[^\W_]+|[.%]", name.casefold())) or name
