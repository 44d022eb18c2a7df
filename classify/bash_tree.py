"""Runs tree-sitter-bash safely, and flattens its trees."""

import re
import threading
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from .budget import Budget

_LANGUAGE = Language(tree_sitter_bash.language())
_NOT_PLAIN = re.compile(r"[^\x01-\x7f]")
_BRACKETED_FOLDER = re.compile(r"(?<=/)\([\w.-]{1,80}\)")
_FLATTENED = frozenset(
    {
        *("list", "pipeline", "redirected_statement", "negated_command", "command", "command_name", "ERROR"),
        *("declaration_command", "unset_command", "variable_assignments", "do_group", "elif_clause", "else_clause"),
        *("binary_expression", "unary_expression", "parenthesized_expression", "heredoc_redirect"),
    }
)
_thread = threading.local()


def parse(text: str, budget: Budget) -> Node:
    """The tree, whose byte offsets are offsets into `text`."""
    plain = _NOT_PLAIN.sub("x", budget.to_parse(text))
    root = _parse(plain)
    budget.is_partial |= root.has_error
    if root.has_error and "/(" in plain:
        # `app/(auth)/page.tsx` is an error in bash, but plainly a path and not a call of `auth`.
        root = _parse(_BRACKETED_FOLDER.sub(lambda folder: "x" * len(folder[0]), plain))
    return root


def _parse(text: str) -> Node:
    if not hasattr(_thread, "parser"):
        _thread.parser = Parser(_LANGUAGE)
    parser: Parser = _thread.parser
    return parser.parse(text.encode("ascii") + b"\n").root_node


def flatten(nodes: list[Node]) -> Iterator[tuple[str, Node]]:
    """Words, operators, redirects and compound statements, in source order, each with its type.

    The grammar nests lists, pipelines and redirects differently from bash (`a && b 2>&1 | c` pipes the whole list),
    so only the order of its tokens can be trusted.
    """
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _FLATTENED:
            pending += node.children[::-1]
        else:
            yield kind, node


def substitutions(node: Node) -> Iterator[Node]:
    """The outermost command and process substitutions at or under a node."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in ("command_substitution", "process_substitution"):
            yield node
        else:
            pending += node.children[::-1]
