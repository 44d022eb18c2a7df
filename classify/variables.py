"""What a script's variables hold, as far as its text shows."""

import re

from .commands import Word, literal

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=")
_REFERENCE = re.compile(r"\$\{?([A-Za-z_]\w*)\}?")
_SPELLED_OUT = re.compile(r"\$\((?:which|command -v|type -[pP]) ([\w.-]+)\)|\$\{\w+:?[-=]([\w./-]+)\}")
_MAX_PROGRAM_LENGTH = 100


class Variables:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._from_files: set[str] = set()

    def assign(self, word: Word) -> bool:
        """Records the word if it is an assignment, and says whether it was."""
        assignment = ASSIGNMENT.match(word.written) if "=" in word.written else None
        if assignment:
            self._values[assignment[1]] = word.value[assignment.end() :]
            self.set_origin(assignment[1], self.comes_from_files(word))
        return assignment is not None

    def set_origin(self, name: str, is_from_files: bool) -> None:
        if is_from_files:
            self._from_files.add(name)
        else:
            self._from_files.discard(name)

    def comes_from_files(self, word: Word) -> bool:
        """Whether the word expands to files' contents or to a listing of their names."""
        if word.glob or any(source.gives == "files" for source in word.sources):
            return True
        return bool(self._from_files) and not self._from_files.isdisjoint(_REFERENCE.findall(word.value))

    def expand_program(self, word: Word) -> list[Word]:
        """`grep -r` for `$G` after `G='grep -r'`; `grep` for `$(which grep)` and `${G:-grep}`."""
        if named := _SPELLED_OUT.fullmatch(word.written.strip('"')):
            return [literal(named[1] or named[2])]
        reference = _REFERENCE.fullmatch(word.value)
        value = self._values.get(reference[1], "") if reference else ""
        return [literal(piece) for piece in value[:_MAX_PROGRAM_LENGTH].split()] or [word]
