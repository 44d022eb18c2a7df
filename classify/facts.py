"""Works out what a rule can ask about a command: its script, its operands and where its data comes from."""

from ..models.rules import Data, Syntax
from .arguments import split_arguments
from .commands import Command, Word
from .matching import Facts
from .variables import ASSIGNMENT, Variables

_MAX_ARGUMENTS_LENGTH = 20_000
_STDIN = ("-", "/dev/stdin")


def gather_facts(
    tool: str, program: str, arguments: list[Word], command: Command, syntax: Syntax | None, variables: Variables
) -> Facts:
    """`arguments` are the program's own; `command` may begin with wrappers."""
    data = _stdin(command, variables)
    if syntax is None:
        script, operands = None, [word for word in arguments if not word.value.startswith("-")]
    elif syntax.operands == "text":
        script, operands = None, arguments
        data = "files" if any(map(variables.comes_from_files, arguments)) else "text"
    else:
        script, operands = split_arguments(arguments, syntax)
        is_script_piped_in = syntax.script_from_stdin and script is None and (not operands or operands[0].value == "-")
        if is_script_piped_in and (piped_in := command.literal_stdin):
            script, data = piped_in.value, "none"
        # An interpreter's first operand is a script's name, not data, unless the script was given inline.
        if syntax.operands == "files" and (script is not None or not syntax.script_from_stdin):
            data = _operand_data(operands) or data
    return Facts(
        tool,
        program,
        " ".join([word.value for word in arguments])[:_MAX_ARGUMENTS_LENGTH],
        data,
        command.piped_from is not None,
        " ".join([word.value for word in operands[:4]]) + " ",
        script,
        " ".join([word.glob for word in arguments if word.glob])[:_MAX_ARGUMENTS_LENGTH],
    )


def _stdin(command: Command, variables: Variables) -> Data:
    if command.stdin_file:
        return _operand_data([command.stdin_file]) or "none"
    if command.stdin_text:
        return "files" if variables.comes_from_files(command.stdin_text) else "text"
    return command.piped_from.gives if command.piped_from else "none"


def _operand_data(operands: list[Word]) -> Data | None:
    found: Data | None = None
    for word in operands:
        if word.sources and word.written.startswith("<("):
            found = word.sources[-1].gives
        elif word.value not in _STDIN and not ASSIGNMENT.match(word.value):  # as in `awk … FS=,`
            found = "files"
        if found == "files":
            break
    return found
