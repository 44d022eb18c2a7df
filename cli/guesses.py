"""Answers commands and options that people guess. Typer goes by spelling, and would suggest `report` for `restore`."""

from ..models.errors import InputError

_COMMANDS = {
    "backup": "`costreplay export FOLDER --with-text` makes a backup",
    "restore": "`costreplay merge FOLDER` restores a backup",
    "import": "`costreplay ingest PATH` reads transcripts, and `costreplay merge FOLDER` reads an export",
}
_WITH_DATES = ("daily", "weekly", "monthly", "session", "blocks", "report", "tools", "cache", "whatif", "forget")
_DATE_OPTIONS = ("--from", "--to", "--start", "--end", "--after", "--before", "--date", "--day", "--month")


def as_meant(arguments: list[str]) -> list[str]:
    match arguments:
        case ["help", *command]:
            return [*as_meant(command), "--help"]
        case [command, *_] if command in _COMMANDS:
            raise InputError(f"there is no command {command}; {_COMMANDS[command]}")
        case ["session", word, *_] if not word.startswith("-"):
            raise InputError("`session` lists all sessions, and `session --id ID` shows one")
        case [command, *rest] if command in _WITH_DATES:
            if guessed := next((word for word in rest if word.partition("=")[0] in _DATE_OPTIONS), None):
                raise InputError(
                    f"there is no option {guessed}; choose days with --since and --until, "
                    "as in --since 2026-05 --until 2026-05 for one month"
                )
            return arguments
        case _:
            return arguments
