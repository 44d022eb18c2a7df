"""What the classifier answers."""

from typing import NamedTuple

# Followed by a bucket, this is all that a redacted bundle keeps of a command.
REDACTED_COMMAND = "# redacted: "


class Part(NamedTuple):
    """One simple command within a call."""

    text: str
    bucket: str
    rule: str
    prefix: str  # what a deny rule `Bash(<prefix>:*)` must name to stop this part as written


class Label(NamedTuple):
    """A call's bucket, and what decided it."""

    bucket: str
    rule: str
    part: str
    program: str | None = None
    is_partial: bool = False  # the command had syntax errors, or was too large to read to the end
    is_known: bool = True  # false where only a catch-all decided
    parts: tuple[Part, ...] = ()  # without glue and filters
