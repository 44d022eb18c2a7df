"""Holds the descriptions in keys/*.toml against real output.

A table there describes one kind of object. Each line of its `keys` is `"key other_key" = [TYPE, MEANING]`. A type is a
name in `_PLAIN`, the name of a table, `list of TYPE` or `map of TYPE`. It can end with ` or null`, then `, optional`.
"""

from collections.abc import Callable
from pathlib import Path
from re import match
from typing import Any, cast

import msgspec

_PLAIN: dict[str, Callable[[Any], object]] = {
    "string": lambda value: isinstance(value, str),
    "time": lambda value: isinstance(value, str) and match(r"\d{4}-\d\d-\d\dT", value),
    "boolean": lambda value: isinstance(value, bool),
    "integer": lambda value: type(value) is int,
    "number": lambda value: type(value) in (int, float),
}


class Shape(msgspec.Struct, forbid_unknown_fields=True):
    about: str = ""
    # Those that print it, or a list of it.
    commands: list[str] = []
    is_list: bool = False
    # Tables whose keys it has too.
    includes: list[str] = []
    keys: dict[str, tuple[str, str]] = {}


def read_shapes() -> dict[str, Shape]:
    files = sorted(Path(__file__).with_name("keys").glob("*.toml"))
    return msgspec.toml.decode(b"\n".join(file.read_bytes() for file in files), type=dict[str, Shape])


class Survey:
    def __init__(self, shapes: dict[str, Shape]) -> None:
        self._types = {name: _types_of(shape, shapes) for name, shape in shapes.items()}
        # The keys of a table that is only ever included are looked for in those that include it.
        included = {name for shape in shapes.values() for name in shape.includes}
        self._unseen = {name: set(types) for name, types in self._types.items() if name not in included}
        self._problems: list[str] = []

    def visit(self, kind: str, value: Any, place: str) -> None:
        if value is None and kind.endswith(" or null"):
            return
        bare = kind.removesuffix(" or null")
        container, _, inner = bare.partition(" of ")
        if container == "list" and isinstance(value, list):
            for item in cast("list[Any]", value):
                self.visit(inner.strip("()"), item, place)
        elif container == "map" and isinstance(value, dict):
            for item in cast("dict[str, Any]", value).values():
                self.visit(inner.strip("()"), item, place)
        elif bare in self._types and isinstance(value, dict):
            self._visit_object(bare, cast("dict[str, Any]", value))
        elif inner or not any(_PLAIN[name](value) for name in bare.split(" or ") if name in _PLAIN):
            found = "null" if value is None else f"a {type(cast('object', value)).__name__}"
            self._problems.append(f"{place} is described as {kind}, but was {found}; mend it in docs/generate/keys")

    def problems(self) -> list[str]:
        return self._problems + [
            f"no sample printed `{key}` of [{name}]; remove it from docs/generate/keys, or add to json_samples.py"
            for name, keys in self._unseen.items()
            for key in sorted(keys)
        ]

    def _visit_object(self, name: str, value: dict[str, Any]) -> None:
        types = self._types[name]
        self._unseen.setdefault(name, set(types)).difference_update(value)
        for key in types | value:
            place = f"`{key}` of [{name}]"
            if key not in types:
                self._problems.append(f"{place} has no description; add one in docs/generate/keys")
            elif key in value:
                self.visit(types[key].removesuffix(", optional"), value[key], place)
            elif not types[key].endswith(", optional"):
                self._problems.append(f"{place} was absent; in docs/generate/keys, remove it or mark it `, optional`")


def _types_of(shape: Shape, shapes: dict[str, Shape]) -> dict[str, str]:
    included = {key: kind for name in shape.includes for key, kind in _types_of(shapes[name], shapes).items()}
    return included | {key: kind for keys, (kind, _) in shape.keys.items() for key in keys.split()}
