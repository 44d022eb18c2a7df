"""`costreplay classify`: shows which bucket a shell command falls in, and why."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import InputError

if TYPE_CHECKING:
    from ..classify.labels import Label


def classify(
    commands: Annotated[list[str], typer.Argument(metavar="COMMAND...", help="Shell commands, each in quotes.")],
    rules: Annotated[Path | None, typer.Option("--rules", metavar="FILE", help="Try this file of rules.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the bucket of each shell command, and the part and rule that decided it. Nothing is run."""
    from ..classify.classifier import Classifier
    from ..classify.defaults import default_rules_text

    classifier = Classifier(default_rules_text(), _read_rules(rules) if rules else "", str(rules))
    labelled = [(command, classifier.label("Bash", command)) for command in commands]
    if as_json:
        typer.echo(json.dumps([_as_row(command, label) for command, label in labelled], indent=2))
    else:
        typer.echo("\n\n".join(_describe(command, label) for command, label in labelled))


def _read_rules(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text") from error


def _as_row(command: str, label: "Label") -> dict[str, str | bool]:
    return {
        "command": command,
        "bucket": label.bucket,
        "rule": label.rule,
        "part": label.part,
        "is_partial": label.is_partial,
    }


def _describe(command: str, label: "Label") -> str:
    lines = [command, f"  bucket  {label.bucket}", f"  rule    {label.rule}", f"  part    {label.part}"]
    if label.is_partial:
        lines.append("  note    only part of the command could be parsed")
    return "\n".join(map(_escape_controls, lines))


def _escape_controls(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
