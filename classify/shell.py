"""Labels every part of one shell command, following wrappers, pipes and variables."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..models.rules import Data, Dialect, Rule, Wrapper
from .arguments import program_name, without_version
from .bash import read_bash
from .budget import Budget
from .commands import Command, Word, literal
from .facts import gather_facts
from .interpreters import interpreted
from .labels import Part
from .matching import Facts
from .powershell import read_powershell
from .rulebook import Rulebook
from .variables import Variables
from .wrappers import wrapped_commands, wrapped_script

MAX_PART_LENGTH = 200
_MAX_WRAPPERS = 12
_SYSTEM_FOLDER = re.compile(r"(?:/usr(?:/local)?|/opt/[\w.-]+)?/s?bin/[^/]+")
_ADDED_FILES = literal("{}")


class Finding(NamedTuple):
    part: Part
    program: str | None
    is_glue: bool
    rule: Rule | None  # None where no rule knows the program


class _Context(NamedTuple):
    """What the wrappers around a command impose on it."""

    dialect: Dialect
    depth: int = 0
    prefix: str | None = None


class ShellAnalysis:
    def __init__(self, rulebook: Rulebook, tool: str, text: str, dialect: Dialect | None = None) -> None:
        self.findings: list[Finding] = []
        self._book = rulebook
        self._tool = tool
        self._variables = Variables()
        self._functions: set[str] = set()
        self._budget = Budget()
        self._run_script(text, _Context(dialect or rulebook.shells[tool]), outer=None)
        self.is_partial = self._budget.is_partial

    def _run_script(self, text: str, context: _Context, outer: Command | None) -> Data:
        read = read_bash if context.dialect == "bash" else read_powershell
        commands = read(kept, self._budget) if (kept := self._budget.to_read(text)) else []
        for command in commands:
            if command.defines:
                self._functions.add(command.defines.lower())
                continue
            if outer and outer.piped_from and not command.has_stdin:
                command.piped_from = outer.piped_from
            command.gives = self._run_words(command.words, command, context)
            for operator, target in command.writes:
                self._label_write(operator, target, command, context)
        return commands[-1].gives if commands else "text"

    def _run_words(self, words: list[Word], command: Command, context: _Context) -> Data:
        """Labels a command and whatever it wraps, and returns the kind of data that it prints."""
        program, words = self._find_program(words, command, context)
        if program is None or program in self._functions:
            return "output" if program else "text"
        family = without_version(program)
        syntax = self._book.syntax.get(program) or self._book.syntax.get(family)
        facts = gather_facts(self._tool, program, words[1:], command, syntax, self._variables)
        if facts.script:
            facts = facts._replace(script=self._budget.to_match(facts.script))
        self._bind_variables(facts, words[1:])
        prefix = context.prefix or _prefix(words, facts.operands if syntax and syntax.has_subcommands else "")
        wrapper = self._book.wrappers.get(program)
        script = interpreted(program, words[1:], syntax, wrapper) if self._book.user_rules else []
        if wrapper is None:
            return self._label(facts, command, prefix, script=script)

        own_position = len(self.findings)
        inner = context._replace(depth=context.depth + 1, prefix=context.prefix if wrapper.is_seen_through else prefix)
        wrapped_gives = self._run_wrapped(wrapper, words[1:], command, inner)
        inner_findings, self.findings[own_position:] = self.findings[own_position:], []
        is_only_wrapper = bool(wrapped_gives) and not wrapper.counts_itself
        gives = self._label(facts, command, prefix, is_only_wrapper, [] if wrapped_gives else script)
        self.findings += inner_findings
        return wrapped_gives or gives

    def _find_program(self, words: list[Word], command: Command, context: _Context) -> tuple[str | None, list[Word]]:
        """The program's name, and the words from it on. `=` stands for bare assignments and `<` for `$(<file)`."""
        start = 0
        while start < len(words) and self._variables.assign(words[start]):
            start += 1
        if start == len(words):
            program = "=" if words else "<" if command.stdin_file else None
            return program, [literal(program or ""), *words]
        words = words[start:]
        if words[0].value.startswith("$"):
            expanded = self._variables.expand_program(words[0])
            words = [expanded[0]._replace(written=words[0].written), *expanded[1:], *words[1:]]
        program = program_name(words[0])[:MAX_PART_LENGTH]
        if (
            program in self._book.script_names
            and "/" in words[0].value
            and not _SYSTEM_FOLDER.fullmatch(words[0].value)
        ):
            program = f"./{program}"
        return self._book.aliases.get(program, program) if context.dialect == "powershell" else program, words

    def _bind_variables(self, facts: Facts, arguments: list[Word]) -> None:
        if facts.program in ("export", "local", "declare", "readonly"):
            for word in arguments:
                self._variables.assign(word)
        elif facts.program in ("read", "mapfile", "readarray", "for"):
            for word in arguments[:1] if facts.program == "for" else arguments:
                self._variables.set_origin(word.value, facts.input == "files")

    def _run_wrapped(self, wrapper: Wrapper, arguments: list[Word], command: Command, context: _Context) -> Data | None:
        """What the wrapped command prints, or None if the wrapper runs nothing that can be seen."""
        if context.depth > _MAX_WRAPPERS:
            self._budget.is_partial = True
            return None
        if wrapper.shell:
            script = wrapped_script(wrapper, arguments, command)
            if script is None:
                return None
            return self._run_script(script, context._replace(dialect=wrapper.shell), command)
        gives = None
        for words in wrapped_commands(wrapper, arguments):
            if wrapper.adds_files:
                gives = self._run_words([*words, _ADDED_FILES], Command(text=command.text), context)
            else:
                gives = self._run_words(words, command, context)
        return gives

    def _label_write(self, operator: str, target: Word, command: Command, context: _Context) -> None:
        """A redirect is labelled as if the output were piped to a program named `>`, `2>` or `&>`."""
        writer = next((word for word in command.words if "=" not in word.value), None)
        facts = Facts(self._tool, operator, target.value[-MAX_PART_LENGTH:], command.gives, is_piped=True)
        self._label(facts, command, context.prefix or (writer.written if writer else operator))
        self.findings[-1] = self.findings[-1]._replace(program=writer and program_name(writer)[:MAX_PART_LENGTH])

    def _label(
        self, facts: Facts, command: Command, prefix: str, is_only_wrapper: bool = False, script: Sequence[Word] = ()
    ) -> Data:
        """Records the part's label, and returns the kind of data that it prints. `script` is an interpreter's."""
        default = None if is_only_wrapper else self._book.defaults.for_part(facts)
        own = self._users_rule(facts, default) if self._book.user_rules else None
        if script and (inner := self._users_rule(self._facts_of(script, command), default)):
            rules = self._book.user_rules
            if own is None or rules.index(inner) < rules.index(own):
                # Denying the interpreter itself would stop far more than this script.
                own, prefix = inner, _up_to(script[0], command) or prefix
        if own or not is_only_wrapper:
            rule = own or default or self._book.fallbacks.program
            part = Part(command.text[:MAX_PART_LENGTH], rule.bucket, rule.name, prefix[:MAX_PART_LENGTH])
            is_glue = own is None and default is not None and default.glue
            self.findings.append(Finding(part, facts.program, is_glue, own or default))
        # A user's rule renames a part; it does not change what flows from it to the next.
        if default is None:
            return "output"
        if default.gives == "input":
            return "text" if facts.input == "none" else facts.input
        return default.gives

    def _facts_of(self, script: Sequence[Word], command: Command) -> Facts:
        return gather_facts(self._tool, program_name(script[0]), list(script[1:]), command, None, self._variables)

    def _users_rule(self, facts: Facts, default: Rule | None) -> Rule | None:
        """Users name a program without its folder, even a project's own script."""
        bare = facts._replace(program=facts.program.removeprefix("./"))
        return self._book.user.for_part(bare, default and default.bucket)


def _up_to(last: Word, command: Command) -> str:
    return (
        " ".join(word.written for word in command.words[: command.words.index(last) + 1])
        if last in command.words
        else ""
    )


def _prefix(words: list[Word], operands: str) -> str:
    """The program as written, and everything up to its subcommand if it has one."""
    subcommand = operands.partition(" ")[0]
    end = next((index for index, word in enumerate(words) if word.value == subcommand), 0) if subcommand else 0
    return " ".join([word.written for word in words[: end + 1]]) if end else words[0].written
