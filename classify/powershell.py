"""Reads the common forms of PowerShell into simple commands: pipelines, blocks, strings and redirects."""

import re

from .budget import MAX_NESTING, Budget
from .commands import Command, Word, literal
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
_ASSIGNMENT = re.compile(r"(\$[\w:]+)[-+]?=")
_KEY = re.compile(r"(\w+)=")
_VARIABLE = re.compile(r"\$[\w:]+")
# Stands for the program of a statement that is only a value, such as `$x.Count` or `'text'`.
_EXPRESSION = literal("write-output")


def read_powershell(text: str, budget: Budget) -> list[Command]:
    commands, _ = _Reader(budget.to_parse(text), budget).sequence(depth=0)
    return commands


class _Reader:
    def __init__(self, text: str, budget: Budget) -> None:
        self._text = text
        self._budget = budget
        self._tokens = _TOKEN.finditer(text)
        self._assigned: dict[str, Command] = {}  # the command whose output each variable holds

    def sequence(self, depth: int, is_table: bool = False) -> tuple[list[Command], int]:
        """The commands up to the bracket that closes this level, and the offset after it."""
        out = Pipelines(self._text)
        redirect, previous, variable = "", "", ""
        end = len(self._text)
        for token in self._tokens:
            kind, written = token.lastgroup, token[0]
            if kind == "blank":
                continue
            if kind == "close" and depth:
                end = token.end()
                break
            if written == "=" or (written.lower() == "in" and _VARIABLE.fullmatch(previous)):
                variable, out.stage.words = previous, []
            elif kind == "operator":
                variable = self._end_stage(out, written, variable)
            elif kind == "redirect":
                redirect = written
            elif redirect:
                out.redirect_output(redirect, self._word(token, out, depth))
                redirect = ""
            elif not out.stage.words and (assignment := (_KEY if is_table else _ASSIGNMENT).match(written)):
                out.extend_to(*token.span())
                variable = assignment[1]
                _add_word(literal(written[assignment.end() :]), out.stage, is_invoked=False)
            else:
                _add_word(self._word(token, out, depth), out.stage, is_invoked=previous == "&")
                if previous.lower() == "param":
                    out.end_stage()  # a statement may follow `param(…)` with no separator
            previous = written
        else:
            self._budget.is_partial |= depth > 0
        self._end_stage(out, ";", variable)
        return out.commands, end

    def _end_stage(self, out: Pipelines, operator: str, variable: str) -> str:
        """Returns the variable that still awaits the end of its pipeline."""
        stage = out.stage
        if len(stage.words) > 1 and stage.words[0].value.lower() == "function":
            stage.defines = stage.words[1].value
        if variable and stage.words:
            self._assigned[variable.lower()] = stage
        out.end_stage(operator)
        return variable if operator == "|" else ""

    def _word(self, token: re.Match[str], out: Pipelines, depth: int) -> Word:
        kind, written = token.lastgroup, token[0]
        # Line breaks arrive as operators, so the gap before a token never ends a stage.
        out.extend_to(*token.span())
        if kind == "open" and depth < MAX_NESTING:
            inner, end = self.sequence(depth + 1, is_table=written == "@{")
            out.commands += inner
            out.extend_to(token.start(), end)
            written = self._text[token.start() : end]
            return Word(written, written, "", tuple(inner[-1:]))
        if kind in ("string", "here"):
            quote = 1 if kind == "string" else 2
            return Word(written[quote:-quote], written)
        self._budget.is_partial |= kind != "word"
        variable = _VARIABLE.match(written)
        source = self._assigned.get(variable[0].lower()) if variable else None
        # A lone `*` is a multiplication more often than a wildcard.
        return Word(
            written, written, written if "*" in written and len(written) > 1 else "", (source,) if source else ()
        )


def _add_word(word: Word, stage: Command, is_invoked: bool) -> None:
    if not word.written:
        return
    if not stage.words and not is_invoked and word.written[0] in "$@'\"({[-!0123456789":
        stage.words.append(_EXPRESSION)
    stage.words.append(word)
