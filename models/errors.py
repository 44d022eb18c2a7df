"""The errors that a user can act on. The command line prints their message and never a traceback."""


class CostreplayError(Exception):
    """Work failed for a reason that the message gives."""


class InputError(CostreplayError):
    """An argument, or a file that the user wrote, is wrong."""


class BusyError(CostreplayError):
    """Another program has the store, for now."""


class about:  # noqa: N801 (it is used like a function, and `contextlib` is too slow to import for the status line)
    """Puts the file or the key that a mistake is in before its message."""

    def __init__(self, place: str) -> None:
        self._place = place

    def __enter__(self) -> None:
        return None

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, InputError):
            raise InputError(f"{self._place}: {error}") from error


def missing_extra(needer: str, extra: str) -> CostreplayError:
    return CostreplayError(
        f"{needer} needs the {extra} extra. In your clone of costreplay, install it again with the same tool:\n"
        + "\n".join(f'  {tool} ".[{extra}]"' for tool in ("pipx install --force", "uv tool install", "pip install"))
        + f'\nFrom a git URL, put "costreplay[{extra}] @ git+URL" in place of ".[{extra}]".'
    )
