"""A shell script as a flat list of simple commands: what the bash and PowerShell readers both produce.

Each command comes after those whose output it uses.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..models.rules import Data


class Word(NamedTuple):
    value: str  # without its quotes; a substitution's code is left out
    written: str
    glob: str = ""  # its unquoted text, if that holds a wildcard
    sources: "tuple[Command, ...]" = ()  # the commands whose output is substituted into it


@dataclass(slots=True, eq=False)
class Command:
    words: list[Word] = field(default_factory=list[Word])
    text: str = ""
    piped_from: "Command | None" = None
    stdin_file: Word | None = None
    stdin_text: Word | None = None  # a heredoc or here-string
    writes: tuple[tuple[str, Word], ...] = ()  # `>`, `2>` or `&>`, and the target
    defines: str | None = None  # the name of a function
    gives: Data = "text"  # what it prints, known once it has been labelled

    @property
    def has_stdin(self) -> bool:
        return bool(self.piped_from or self.stdin_file or self.stdin_text)

    @property
    def literal_stdin(self) -> Word | None:
        """Text that the command line spells out: a heredoc, or as in `cat <<EOF | python3` and `echo 'ls' | sh`."""
        upstream = self.piped_from
        if self.stdin_text or upstream is None or upstream.gives != "text":
            return self.stdin_text
        is_echoed = len(upstream.words) == 2 and upstream.words[0].value == "echo"
        return upstream.words[1] if is_echoed else upstream.stdin_text

    def take_stdin_of(self, other: "Command") -> None:
        self.piped_from, self.stdin_file, self.stdin_text = other.piped_from, other.stdin_file, other.stdin_text


def literal(text: str) -> Word:
    return Word(text, text)
