"""Checks a TOML document that a person wrote against a pydantic type, and words its mistakes."""

import difflib
import re
import tomllib
from collections.abc import Callable
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from .errors import InputError

Location = tuple[int | str, ...]


class Section(BaseModel):
    """A table of a hand-written document. A key it does not know is a mistake, most often a misspelling."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls: type[Self], data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in _keys(data):
            if key not in known:
                raise ValueError(f"unknown key {key!r}; {suggest(key, known)}")
        return data


def _keys(data: Any) -> list[str]:
    return [*cast("dict[str, Any]", data)] if isinstance(data, dict) else []


Document = TypeVar("Document", bound=BaseModel)


def suggest(wrong: str, known: list[str]) -> str:
    """The end of a message about a name that is not among the known ones."""
    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(wrong.casefold(), by_folded, n=1)
    return f"did you mean {by_folded[close[0]]!r}?" if close else f"expected one of: {', '.join(known)}"


def dotted(location: Location, _document: dict[str, Any]) -> str:
    """`sources[2].path`, counting from one as people do."""
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")


def parse_toml(
    text: str,
    kind: type[Document],
    origin: str,
    name_place: Callable[[Location, dict[str, Any]], str] = dotted,
) -> Document:
    """The document, or an `InputError` that names `origin`, the place and the mistake."""
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid TOML: {error}{_faulty_line(text, str(error))}") from error
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        lines = [": ".join(filter(None, [origin, name_place(m["loc"], document), _word(m)])) for m in error.errors()]
        raise InputError("\n".join(lines)) from error


def _faulty_line(text: str, message: str) -> str:
    """With escapes, since the mistake is often a curly quote or a no-break space that looks right."""
    place = re.search(r"at line (\d+)", message)
    if place is None:
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip(" \r")[:200].encode("ascii", "backslashreplace").decode()
    advice = (
        "\nPut a pattern or a Windows path in 'single quotes', which keep backslashes." if "'\\'" in message else ""
    )
    return f"\n  {line}{advice}"


def _word(mistake: ErrorDetails) -> str:
    if mistake["type"] == "missing":
        return "this key is required"
    if mistake["type"] == "tuple_type" and isinstance(mistake["input"], dict):
        return f"expected a list; start each entry with [[{mistake['loc'][-1]}]], in double brackets"
    if mistake["type"] == "string_type" and isinstance(mistake["input"], dict):
        return "expected a string, not a table; a key that holds a dot needs quotes"
    if mistake["type"] == "value_error":
        return mistake["msg"].removeprefix("Value error, ")
    return f"{mistake['msg'][0].lower()}{mistake['msg'][1:]}, not {mistake['input']!r:.60}"
