"""The `costreplay` command. It imports next to nothing, since the status line runs several times a second."""

import gc
import sys

from ..models.errors import CostreplayError, InputError
from ..reports.page.streams import flush_output, prepare_streams
from .ccusage import translate


def main() -> None:
    # Most objects here are modules and rows, so looking for cycles among them, now or on exit, only costs time.
    gc.set_threshold(200_000)
    prepare_streams()
    try:
        _run(*translate(sys.argv[1:]))
    except (CostreplayError, OSError) as error:
        from ..models.formats import visible

        print(visible(f"error: {error}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


def _run(arguments: list[str], refusal: str | None) -> None:
    match arguments:
        case ["statusline"]:
            store = None
        case ["statusline", "--store", store]:
            pass
        case ["session-end", *options]:
            from .session_end import start_archiving

            start_archiving(options)
            return
        case _ if refusal:
            raise InputError(refusal)
        case _:
            _run_command(arguments)
            return
    from .status_line import show_status

    show_status(store, refusal)


def _run_command(arguments: list[str]) -> None:
    from .app import build_app
    from .guesses import as_meant

    arguments = as_meant(arguments)
    if "sql" in arguments:
        # A query that opens with a comment would be taken for an option.
        arguments = [f" {word}" if word.startswith("--") and "\n" in word else word for word in arguments]
    sys.argv[1:] = arguments
    # On Windows typer expands `*`, `~` and variables, even in quotes. That suits paths, but not code or patterns.
    may_expand = {"sql", "classify", "search", "--branch", "--model"}.isdisjoint(arguments)
    try:
        build_app(arguments)(prog_name="costreplay", windows_expand_args=may_expand)
    finally:
        flush_output()
