"""Gives a tool call its bucket."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from ..models.errors import InputError
from ..models.rules import Dialect, Rule, base_of
from ..models.tool_input import NO_INPUT, ToolInput
from .labels import REDACTED_COMMAND, Label, Part
from .rulebook import Rulebook
from .shell import MAX_PART_LENGTH, ShellAnalysis

__all__ = ["Classifier", "Label", "Part"]

_SEARCH_TOOLS = ("Grep", "Glob")
# A call can name the shell that is to run it. Quotes inside a value are escaped, so no command matches.
_ASKS_FOR_POWERSHELL = re.compile(r'[{,]"shell":"[^"]*(?:powershell|pwsh)(?:\.exe)?"', re.IGNORECASE)


class Classifier:
    def __init__(self, defaults_text: str, user_text: str = "", user_origin: str = "rules") -> None:
        """Raises `InputError`, naming `user_origin`, the rule and the field, for any mistake in the user's rules."""
        self._book = Rulebook(defaults_text, user_text, user_origin)
        # One command comes with many descriptions.
        self._label_command = lru_cache(20_000)(self._parse_and_label)
        self.user_rule_names = [rule.name for rule in self._book.user_rules]
        mistakes = [
            f"{user_origin}: rule {rule.name!r}: {mistake}"
            for rule in self._book.user_rules
            for mistake in self.failed_examples(rule)
        ]
        if mistakes:
            raise InputError("\n".join(mistakes))

    def label(self, tool_name: str, command: str | None, given: ToolInput = NO_INPUT) -> Label:
        """`command` is the text given to a shell tool; for other tools it is ignored."""
        if command is not None and command.startswith(REDACTED_COMMAND) and "\n" not in command:
            return Label(command.removeprefix(REDACTED_COMMAND)[:MAX_PART_LENGTH], "redacted", "")
        if command is not None and tool_name in self._book.shells:
            dialect = "powershell" if _ASKS_FOR_POWERSHELL.search(given.input or "") else None
            label = self._label_command(tool_name, command, dialect)
            rule = self._book.user.for_tool(tool_name, given, label.bucket)
            return Label(rule.bucket, rule.name, label.part) if rule and rule.is_for_input else label
        rule = self._rule_for_tool(tool_name, given)
        if rule is None and tool_name in self._book.shells:
            return Label(self._book.fallbacks.empty.bucket, self._book.fallbacks.empty.name, "")
        decider = rule or self._book.fallbacks.tool
        return Label(decider.bucket, decider.name, tool_name[:MAX_PART_LENGTH], is_known=rule is not None)

    def label_row(self, call: Mapping[str, Any]) -> Label:
        """Of a call as the database has it."""
        return self.label(call["tool_name"], call["command"], ToolInput(call["path"], call["pattern"], call["input"]))

    def label_example(self, tool_name: str, text: str) -> Label:
        return self.label(tool_name, *self._read_example(tool_name, text))

    def failed_examples(self, rule: Rule) -> list[str]:
        """A rule must label some part of each of its examples, and no part of its counter-examples."""
        mistakes: list[str] = []
        for example in rule.examples:
            if rule not in (used := self._rules_used(rule, example)):
                others = ", ".join(dict.fromkeys(repr(other.name) for other in used if other)) or "no rule"
                mistakes.append(f"examples: {example!r:.80} is labelled by {others}, not by this rule")
        mistakes += [
            f"counter_examples: {example!r:.80} is labelled by this rule"
            for example in rule.counter_examples
            if rule in self._rules_used(rule, example)
        ]
        return mistakes

    def _rule_for_tool(self, tool_name: str, given: ToolInput) -> Rule | None:
        default = self._book.defaults.for_tool(tool_name, given)
        return self._book.user.for_tool(tool_name, given, default and default.bucket) or default

    def _read_example(self, tool_name: str, text: str, key: str | None = None) -> tuple[str | None, ToolInput]:
        """`text` is the input as a JSON object, or its one value: a command, a pattern or a path."""
        is_shell = tool_name in self._book.shells
        try:
            given = msgspec.json.decode(text.encode(errors="replace"), type=dict[str, Any])
        except (msgspec.MsgspecError, RecursionError):
            key = key or ("command" if is_shell else "pattern" if tool_name in _SEARCH_TOOLS else "path")
            given = {key: text.encode(errors="replace").decode()}
        command = given.get("command") if is_shell else None
        return command if isinstance(command, str) else None, ToolInput.of(given)

    def _rules_used(self, rule: Rule, example: str) -> list[Rule | None]:
        if rule.is_for_input:
            tool = next(iter(rule.tool), "tool").replace("*", "")
            tool = f"mcp__{rule.server[0].replace('*', '')}__{tool}" if rule.server and "__" not in tool else tool
            key = "path" if rule.path or rule.not_path else next(iter(rule.fields), "pattern")
            return [self._rule_for_tool(tool, self._read_example(tool, example, key)[1])]
        shell = next((tool for tool in rule.tool if tool in self._book.shells), None)
        if shell is None and not rule.is_for_shell:
            return [self._rule_for_tool(example, NO_INPUT)]
        return [finding.rule for finding in ShellAnalysis(self._book, shell or "Bash", example).findings]

    def _parse_and_label(self, tool_name: str, command: str, dialect: Dialect | None) -> Label:
        analysis = ShellAnalysis(self._book, tool_name, command, dialect)
        if not analysis.findings:
            return self.label(tool_name, None)._replace(is_partial=analysis.is_partial)
        rank = self._book.rank
        deciding = [finding for finding in analysis.findings if not finding.is_glue]
        winner = min(
            deciding or analysis.findings[:1],
            key=lambda f: (rank.get(base_of(f.part.bucket), len(rank)), "/" not in f.part.bucket, f.rule is None),
        )
        parts = tuple(finding.part for finding in deciding)
        part = winner.part
        is_known = winner.rule is not None
        return Label(part.bucket, part.rule, part.text, winner.program, analysis.is_partial, is_known, parts)
