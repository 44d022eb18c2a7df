"""docs/manifest.md and docs/study.schema.json, from the fields of the manifest's types."""

import json
from typing import Any

from ...models.documents import Section
from ...models.manifest import Arm, Claim, Columns, Judge, Manifest, Notes, RunNote, Sidecar, Source, Task
from ...models.run_settings import Limits, RubricJudge, RunSettings, Treatment
from ...studies.manifest_schema import manifest_schema, section_schema
from .markdown import UndescribedError, link, paragraphs, table

Schema = dict[str, Any]

_HEADINGS: dict[type[Section], str] = {
    Manifest: "Top level",
    Source: "sources",
    Columns: "columns",
    Sidecar: "sidecar",
    Arm: "arms",
    Claim: "claim",
    Task: "tasks",
    RunNote: "runs",
    Judge: "judge",
    Notes: "notes",
    RunSettings: "run",
    Treatment: "Keys for run or an arm",
    Limits: "Keys for run or a task",
    RubricJudge: "run.judge",
}
_BY_NAME = {section.__name__: heading for section, heading in _HEADINGS.items()}
_BOUNDS = {"exclusiveMinimum": "above", "minimum": "from", "exclusiveMaximum": "below", "maximum": "up to"}


def schema() -> str:
    return json.dumps(manifest_schema(), indent=2) + "\n"


def page() -> str:
    if unlisted := sorted(manifest_schema()["$defs"].keys() - _BY_NAME.keys()):
        raise UndescribedError(f"{name} has no heading; add one in docs/generate/manifest.py" for name in unlisted)
    if problems := [
        f"{section.__name__}.{key} has no description; add one in {section.__module__}"
        for section in _HEADINGS
        for key, field in section.model_fields.items()
        if not field.description
    ]:
        raise UndescribedError(problems)
    return paragraphs(part for section in _HEADINGS for part in _section(section))


def _section(section: type[Section]) -> list[str]:
    described = section_schema(section)
    bases = [base for base in _HEADINGS if base in section.__bases__]
    rows = [
        (f"`{key}`", _type(field), "required" if key in described.get("required", ()) else _default(field), meaning)
        for key, field in described["properties"].items()
        if not any(key in base.model_fields for base in bases)
        for meaning in [section.model_fields[key].description or ""]
    ]
    also = f"It also takes the {' and the '.join(link(_HEADINGS[base]) for base in bases)}." if bases else ""
    headers = ("Key", "Type", "Default", "Meaning")
    return [f"## {_HEADINGS[section]}", described.get("description", ""), table(headers, rows), also]


def _type(field: Schema) -> str:
    match field:
        case {"$ref": str(reference)}:
            return link(_BY_NAME[reference.rpartition("/")[2]])
        case {"anyOf": choices}:
            # TOML has no null: a key is left out instead.
            names = [_type(choice) for choice in choices if choice.get("type") != "null"]
            return " or ".join(names).replace("string or list of string", "strings")
        case {"enum": values}:
            return ", ".join(f"`{json.dumps(value)}`" for value in values)
        case {"const": value}:
            return f"`{json.dumps(value)}`"
        case {"prefixItems": [first, _]}:
            return f"[{_type(first)}, {_type(first)}]"
        case {"items": item}:
            return f"list of {_type(item)}"
        case {"additionalProperties": value}:
            return f"name = {_type(value)}"
        case _:
            kinds = [field["type"]] if isinstance(field["type"], str) else field["type"]
            bounds = [f"{word} {field[key]:,}" for key, word in _BOUNDS.items() if key in field]
            return ", ".join([" or ".join(kinds), *bounds])


def _default(field: Schema) -> str:
    value = field.get("default")
    return f"`{json.dumps(value)}`" if isinstance(value, str | int | float) else ""
