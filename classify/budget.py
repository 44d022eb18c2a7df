"""Limits the work spent on one call, however its scripts nest.

Counting work, unlike a timeout, gives the same label on every machine.
"""

import re

MAX_CHARACTERS = 250_000
MAX_NESTING = 40
MAX_TOKENS = 6_000  # in one script: tree-sitter's error recovery takes quadratic time
_MAX_SCRIPTS = 60
_MAX_TEXT_LENGTH = 20_000
_AFFORDABLE = re.compile(rf"(?:\s*+(?:\w{{1,64}}+|\S)){{0,{MAX_TOKENS}}}\s*")
_TOKEN = re.compile(r"\w{1,64}+|\S")


class Budget:
    """Each method returns as much of a text as can still be afforded."""

    def __init__(self) -> None:
        self.is_partial = False  # something was cut off or could not be parsed
        self._scripts = _MAX_SCRIPTS
        # Twice a script's share, since the text in `bash -c '…'` is read as a word and again as a script.
        self._characters = 2 * MAX_CHARACTERS
        self._tokens = 2 * MAX_TOKENS
        self._matched = 5 * _MAX_TEXT_LENGTH

    def to_read(self, script: str) -> str:
        self._scripts -= 1
        kept = self._cut(script, min(MAX_CHARACTERS, self._characters) if self._scripts >= 0 else 0)
        self._characters -= len(kept)
        return kept

    def to_parse(self, script: str) -> str:
        affordable = _AFFORDABLE.match(script) if len(script) > MAX_TOKENS else None
        kept = self._cut(script, 0 if self._tokens <= 0 else affordable.end() if affordable else len(script))
        # A short text's length stands in for its tokens, which are not worth counting.
        self._tokens -= len(kept) if len(kept) < 1_000 else len(_TOKEN.findall(kept))
        return kept

    def to_match(self, text: str) -> str:
        kept = self._cut(text, min(_MAX_TEXT_LENGTH, self._matched))
        self._matched -= len(kept)
        return kept

    def _cut(self, text: str, length: int) -> str:
        self.is_partial |= length < len(text)
        return text[:length]
