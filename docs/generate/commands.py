"""docs/commands.md: each command's own help, with the options that many share said once."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from typer._click import Command, Context
from typer.core import TyperGroup, TyperOption
from typer.main import get_command

from ...cli.app import build_app
from .markdown import paragraphs, table, wrapped

_WIDTH = 110
_FEWEST_SHARERS = 4


class _Option(NamedTuple):
    flag: str
    # As the help prints them.
    spelling: str
    meaning: str


def every_command() -> dict[str, Context]:
    """By name, such as `daily` and `study run`. The program's own name is empty."""
    contexts = _walk(get_command(build_app([])), "costreplay", None)
    return {context.command_path.removeprefix("costreplay").strip(): context for context in contexts}


def page() -> str:
    commands = every_command()
    parts = [_help(commands.pop(""))]
    options = {name: _options(context) for name, context in sorted(commands.items())}
    uses = Counter(option for its in options.values() for option in its)
    # Where one flag has two meanings, only the commoner is shared.
    commonest = {option.flag: option for option, _ in reversed(uses.most_common())}
    shared = [option for option in uses if commonest[option.flag] == option and uses[option] >= _FEWEST_SHARERS]
    rows = [(f"`{option.spelling}`", option.meaning) for option in shared]
    parts += ["## Shared options", table(("Option", "Meaning"), rows)]
    for name, its in options.items():
        taken = [option for option in its if option in shared]
        for option in taken:
            its[option].hidden = True
        flags = ", ".join(f"`{option.flag}`" for option in taken)
        also = wrapped(f"[Shared options](#shared-options): {flags}.")
        parts += [f"## {name}", _help(commands[name], names_help=False), also if taken else ""]
    return paragraphs(parts)


def _walk(command: Command, name: str, parent: Context | None) -> Iterator[Context]:
    context = Context(command, parent, name, terminal_width=_WIDTH, **command.context_settings)
    yield context
    for inner_name, inner in command.commands.items() if isinstance(command, TyperGroup) else ():
        if not inner.hidden:
            yield from _walk(inner, inner_name, context)


def _options(context: Context) -> dict[_Option, TyperOption]:
    return {
        _Option(max(option.opts, key=len), *record): option
        for option in context.command.params
        if isinstance(option, TyperOption) and (record := option.get_help_record(context))
    }


def _help(context: Context, names_help: bool = True) -> str:
    context.command.add_help_option = names_help
    return f"```text\n{context.get_help()}\n```"
