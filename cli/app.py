"""Gathers the commands into one program."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer.core import TyperGroup

from .. import __version__
from .opening import EARLY_STORE

if TYPE_CHECKING:
    from typer._click import Context, HelpFormatter

# Each job's commands as `module:name`, in the order of the help. The name is that of a function, or of a group.
_JOBS = {
    "Start here": ["demo:demo", "ui:ui", "setup:setup"],
    "See where the money went": [
        "report:report",
        "usage:daily",
        "usage:weekly",
        "usage:monthly",
        "usage:session",
        "usage:blocks",
        "diff:diff",
        "causes:tools",
        "search:search",
        "query:sql",
    ],
    "Spend less": ["whatif:whatif", "causes:cache", "limits:limits", "probe:probe"],
    "Prove a saving": ["study:study", "compare:compare", "snapshot:snapshot", "snapshot:snapshots"],
    "Set buckets and prices": ["classify:classify", "rules:reclassify", "rules:rules", "prices:prices"],
    "Keep and share your history": [
        "ingest:ingest",
        "snapshot:statusline",
        "ingest:replay",
        "teams:export",
        "teams:merge",
        "teams:forget",
    ],
}

_HELP = """See where your Claude Code and Codex money went, how to spend less, and whether a saving is real.

Dollars are list-price equivalents, which a subscriber does not pay.

\b
Examples:
  costreplay demo --ui               look around, on sample data
  costreplay ui                      the same, on your own sessions
  costreplay daily --since 20261201  spend by day
  costreplay report -o usage.html    what was spent, on what, and why
  costreplay whatif                  which settings would have saved most
  costreplay compare study.toml      is one arm really cheaper?
  costreplay sql "select * from sessions"

Command lines written for ccusage work too, such as `costreplay claude daily --json`.
`costreplay COMMAND --help` has each command's options and examples.
"""


class _ByJob(TyperGroup):
    """Typer groups commands only in its boxed help, and this one is plain text."""

    def format_commands(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        left = {name: command for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, left))
        jobs = {job: [entry.partition(":")[2] for entry in entries] for job, entries in _JOBS.items()}
        for job, names in (jobs | {"Other commands": list(left)}).items():
            listed = {name: left.pop(name) for name in names if name in left}
            if listed:
                with formatter.section(job):
                    # The whole first sentence, which wraps if it must.
                    formatter.write_dl(
                        [(name.ljust(width), one.get_short_help_str(200)) for name, one in listed.items()]
                    )


def build_app(arguments: list[str]) -> typer.Typer:
    """With only the command that `arguments` start with, if they do: the others would only slow its start."""
    app = typer.Typer(
        cls=_ByJob,
        help=_HELP,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    commands = [entry.split(":") for entries in _JOBS.values() for entry in entries]
    for module, name in [command for command in commands if command[1:] == arguments[:1]] or commands:
        command = getattr(import_module(f".{module}", __package__), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"costreplay {__version__}")
        raise typer.Exit


def _options(
    store: Annotated[Path | None, typer.Option("--store", metavar="DIR", help="The store's folder.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    EARLY_STORE.set(store)
