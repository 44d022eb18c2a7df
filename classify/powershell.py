"""Reads the common forms of PowerShell into simple commands: pipelines, blocks, strings and redirects."""

import re
from collections.abc import Iterator
from itertools import islice

from .commands import MAX_CHARACTERS, MAX_NESTING, MAX_TOKENS, Command, Script, Word, literal
from .pipelines import Pipelines

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r,]+|`\r?\n|<\#.*?(?:\#>|\Z)|\#[^\n]*)
    |(?P<here>@'.*?(?:\n'@|\Z)|@".*?(?:\n"@|\Z))
    |(?P<string>'(?:[^']|'')*+'|"(?:[^"`]|`.|"")*+")
    |(?P<redirect>[\d*]?>>?&?)
    |(?P<operator>\|\||&&|[|;\n&=])
    |(?P<open>[$@]?[({])
    |(?P<close>[)}])
    |(?P<word>[^\s|;&(){}'">,=][^\s|;&(){}'">,]*)
    |(?P<unclosed>['"].*)""",
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\$[\w:]+=")
# Stands for the program of a statement that is only a value, such as `$x.Count` or `'text'`.
_EXPRESSION = literal("write-output")


def read_powershell(text: str) -> Script:
    tokens = _TOKEN.finditer(text[:MAX_CHARACTERS])
    reader = _Reader(text, islice(tokens, 2 * MAX_TOKENS))
    commands, _ = reader.sequence(depth=0)
    return Script(commands, reader.is_partial or next(tokens, None) is not None or len(text) > MAX_CHARACTERS)


class _Reader:
    def __init__(self, text: str, tokens: Iterator[re.Match[str]]) -> None:
        self.is_partial = False
        self._text = text
        self._tokens = tokens

    def sequence(self, depth: int) -> tuple[list[Command], int]:
        """The commands up to the bracket that closes this level, and the offset after it."""
        out = Pipelines(self._text)
        redirect, previous = "", ""
        for token in self._tokens:
            kind = token.lastgroup
            if kind == "blank":
                continue
            if kind == "close" and depth:
                out.end_stage()
                return out.commands, token.end()
            if kind == "operator":
                out.end_stage(token[0])
            elif kind == "redirect":
                redirect = token[0]
            elif redirect:
                out.redirect_output(redirect, self._word(token, out, depth))
                redirect = ""
            else:
                self._add_word(self._word(token, out, depth), out.stage, is_invoked=previous == "&")
            previous = token[0]
        out.end_stage()
        self.is_partial |= depth > 0
        return out.commands, len(self._text)

    def _word(self, token: re.Match[str], out: Pipelines, depth: int) -> Word:
        kind, written = token.lastgroup, token[0]
        # Line breaks arrive as operators, so the gap before a token never ends a stage.
        out.extend_to(*token.span())
        if kind == "open" and depth < MAX_NESTING:
            inner, end = self.sequence(depth + 1)
            out.commands += inner
            out.extend_to(token.start(), end)
            written = self._text[token.start() : end]
            return Word(written, written, "", tuple(inner[-1:]))
        if kind in ("string", "here"):
            quote = 1 if kind == "string" else 2
            return Word(written[quote:-quote], written)
        self.is_partial |= kind != "word"
        return Word(written, written, written if "*" in written else "")

    def _add_word(self, word: Word, stage: Command, is_invoked: bool) -> None:
        if not stage.words and not is_invoked:
            if assignment := _ASSIGNMENT.match(word.written):
                word = literal(word.written[assignment.end() :] or "$null")
            if word.written[0] in "$@'\"({[-" or word.written[0].isdigit():
                stage.words.append(_EXPRESSION)
        stage.words.append(word)
