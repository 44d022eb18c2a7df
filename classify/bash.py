"""Reads bash into simple commands. Nothing is executed or expanded."""

import re

from tree_sitter import Node

from .bash_tree import flatten, parse, substitutions
from .budget import MAX_NESTING, Budget
from .commands import Command, Word, literal
from .heredocs import Heredoc, lift_heredocs
from .pipelines import Pipelines

_GROUPS = frozenset(
    {"subshell", "compound_statement", "if_statement", "while_statement", "for_statement", "c_style_for_statement"}
)
_COMPOUNDS = _GROUPS | {"case_statement", "function_definition", "test_command"}
_KEYWORDS_KEPT = frozenset({"for", "select", "in", "export", "declare", "typeset", "local", "readonly", "unset", "=="})
_IGNORED = frozenset({"comment", "heredoc_start", "heredoc_end", "<<", "<<-", "!", '"', "$"})
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')
_SUBSTITUTED = "$_"


def read_bash(text: str, budget: Budget) -> list[Command]:
    source, heredocs = lift_heredocs(text) if "<<" in text else (text, {})
    return _Reader(text, heredocs, budget).sequence(parse(source, budget).children)


class _Reader:
    def __init__(self, text: str, heredocs: dict[int, Heredoc], budget: Budget, depth: int = 0) -> None:
        self._text = text
        self._heredocs = heredocs
        self._budget = budget
        self._depth = depth

    def sequence(self, nodes: list[Node]) -> list[Command]:
        if self._depth >= MAX_NESTING:
            self._budget.is_partial = True
            return []
        self._depth += 1
        out = Pipelines(self._text)
        for kind, node in flatten(nodes):
            if kind == "word":
                self._add_word(node, out)
            elif kind in _COMPOUNDS:
                out.cover(node.start_byte, node.end_byte)
                out.add_group(self._compound(kind, node))
            elif kind in ("file_redirect", "herestring_redirect"):
                self._add_redirect(node, out)
            elif kind == "heredoc_body":
                out.stage.stdin_text = self.word(node, out.commands)
            elif kind in _IGNORED:
                continue
            elif node.is_named or kind in _KEYWORDS_KEPT:
                self._add_word(node, out)
            else:
                out.end_stage(kind)
        out.end_stage()
        self._depth -= 1
        return out.commands

    def word(self, node: Node, commands: list[Command]) -> Word:
        """The word at `node`. The commands of its substitutions are added to `commands`."""
        kind, written = node.type, self._written(node)
        if kind == "word":
            written = written.lstrip()
            value = _ESCAPE.sub(r"\1", written) if "\\" in written else written
            return Word(value, written, written if "*" in written else "")
        if kind == "raw_string":
            return Word(written[1:-1], written)
        if kind == "ansi_c_string":
            return Word(written[2:-1].replace("\\n", "\n").replace("\\'", "'"), written)
        if kind in ("concatenation", "variable_assignment", "array"):
            pieces = [self.word(child, commands) for child in node.children]
            value = (" " if kind == "array" else "").join(piece.value for piece in pieces)
            sources = tuple(source for piece in pieces for source in piece.sources)
            return Word(value, written, "".join(piece.glob for piece in pieces), sources)
        value, sources = self._substitute(node, commands) if "(" in written or "`" in written else (written, ())
        if kind == "string":
            value = _ESCAPE_IN_QUOTES.sub(r"\1", value[1:-1]) if "\\" in value else value[1:-1]
        return Word(value, written, "", sources)

    def _written(self, node: Node) -> str:
        return self._text[node.start_byte : node.end_byte]

    def _add_word(self, node: Node, out: Pipelines) -> None:
        start, end = node.start_byte, node.end_byte
        if start < end:
            # The grammar takes the line break before `\grep` as part of the word.
            out.cover(start + self._text.startswith("\n", start), end)
            out.stage.words.append(self.word(node, out.commands))

    def _substitute(self, node: Node, commands: list[Command]) -> tuple[str, tuple[Command, ...]]:
        value, position = "", node.start_byte
        sources: list[Command] = []
        for substitution in substitutions(node):
            inner = self.sequence(substitution.children)
            if inner and self._text.startswith(">(", substitution.start_byte):
                inner[0].piped_from = Command(gives="output")  # as in `make | tee >(grep error)`
            commands += inner
            sources += inner[-1:]
            # Leaving the code in would label it twice when the word is itself run, as by `eval`.
            value += self._text[position : substitution.start_byte] + _SUBSTITUTED
            position = substitution.end_byte
        return value + self._text[position : node.end_byte], tuple(sources)

    def _add_redirect(self, node: Node, out: Pipelines) -> None:
        children = node.children
        targets = [child for child in children if child.is_named and child.type != "file_descriptor"]
        if not targets:
            return
        out.cover(node.start_byte, targets[0].end_byte)
        operator = self._text[node.start_byte : targets[0].start_byte].strip()
        heredoc = self._heredocs.get(targets[0].start_byte - 1)
        target = self._expand(heredoc, out.commands) if heredoc else self.word(targets[0], out.commands)
        if heredoc or operator.endswith("<<<"):
            out.stage.stdin_text = target
        elif ">" in operator:
            out.redirect_output(operator, target)
        elif target.value != "/dev/null":
            out.stage.stdin_file = target
        # In `grep 2>/dev/null x file`, the grammar files the arguments under the redirect.
        for argument in targets[1:]:
            self._add_word(argument, out)

    def _expand(self, heredoc: Heredoc, commands: list[Command]) -> Word:
        if not heredoc.expands or "$(" not in heredoc.body:
            return literal(heredoc.body)
        # The grammar misses a substitution that only white space precedes on its line.
        body = re.sub(r"(?m)^[ \t]+(?=\$\()", "", self._budget.to_read(heredoc.body))
        text = f": <<END_OF_BODY\n{body}\nEND_OF_BODY"
        root = parse(text, self._budget)
        reader = _Reader(text, {}, self._budget, self._depth)
        commands += [command for node in substitutions(root) for command in reader.sequence(node.children)]
        return literal(heredoc.body)

    def _compound(self, kind: str, node: Node) -> list[Command]:
        children = node.children
        if kind == "test_command":
            return self._as_command([token for _, token in flatten(children)], node)
        if kind == "case_statement":
            items = [child for child in children if child.type == "case_item"]
            patterns = [pattern for item in items for pattern in item.children_by_field_name("value")]
            bodies = [child for item in items for child in item.children if child not in patterns]
            return self._as_command(children[:2] + patterns, node) + self.sequence(bodies)
        if kind == "function_definition":
            name = node.child_by_field_name("name")
            return [Command(defines=self._written(name or node)), *self.sequence(node.children_by_field_name("body"))]
        if kind == "c_style_for_statement":
            return self.sequence(node.children_by_field_name("body"))
        is_arithmetic = self._text.startswith("((", node.start_byte) and kind == "compound_statement"
        return self._as_command([children[0], node], node) if is_arithmetic else self.sequence(children)

    def _as_command(self, nodes: list[Node], whole: Node) -> list[Command]:
        commands: list[Command] = []
        words = [self.word(node, commands) for node in nodes]
        return [*commands, Command(words, self._written(whole))]
