"""The errors that a user can act on. The command line prints their message and never a traceback."""


class CostreplayError(Exception):
    """Work failed for a reason that the message gives."""


class InputError(CostreplayError):
    """An argument, or a file that the user wrote, is wrong."""
