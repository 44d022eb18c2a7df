"""Runs tree-sitter-bash safely, and flattens its trees."""

import re
import threading
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from .commands import MAX_TOKENS

_LANGUAGE = Language(tree_sitter_bash.language())
_NOT_PLAIN = re.compile(r"[^\x01-\x7f]")
_AFFORDABLE = re.compile(rf"(?:\s*+(?:\w{{1,64}}+|\S)){{0,{MAX_TOKENS}}}\s*")
_FLATTENED = frozenset(
    {
        *("list", "pipeline", "redirected_statement", "negated_command", "command", "command_name", "ERROR"),
        *("declaration_command", "unset_command", "variable_assignments", "do_group", "elif_clause", "else_clause"),
        *("binary_expression", "unary_expression", "parenthesized_expression", "heredoc_redirect"),
    }
)
_thread = threading.local()


def parse(text: str) -> tuple[Node, bool]:
    """The tree, whose byte offsets are offsets into `text`, and whether it falls short of the whole script."""
    # The parser's error recovery takes quadratic time. A limit on tokens bounds it, and unlike a timeout gives
    # the same answer on every machine.
    affordable = _AFFORDABLE.match(text) if len(text) > MAX_TOKENS else None
    kept = affordable[0] if affordable else text
    if not hasattr(_thread, "parser"):
        _thread.parser = Parser(_LANGUAGE)
    parser: Parser = _thread.parser
    root = parser.parse(_NOT_PLAIN.sub("x", kept).encode("ascii") + b"\n").root_node
    return root, root.has_error or len(kept) < len(text)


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
