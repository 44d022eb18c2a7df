"""Finds the tools that the JavaScript of an `exec` call uses, and what it gives them. Nothing is run.

The script's tree is read in order, following only texts, lists, objects and its own functions. All else is unknown,
and both branches of a condition count.
"""

import re
import sys
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Tree

_LANGUAGE = Language(tree_sitter_javascript.language())
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "0": ""}
# The parser's own stack overflows on brackets that nest for a few times this length. Public scripts reach 12 kB.
_LONGEST_SCRIPT = 32 * 1024
_MOST_CALLS, _MOST_STEPS, _MOST_CHARACTERS = 200, 20_000, 4 * 1024**2
_CHUNK_BYTES, _MOST_READINGS = 2048, 16
_UNKNOWN_TEXT = "$VALUE"


class Inner(NamedTuple):
    tool: str
    # The arguments that are known, by name. A text that has no name is `input`.
    given: dict[str, Any]


@dataclass
class _Function:
    node: Node
    names: "Names"
    is_called: bool = False


@dataclass
class _Tool:
    # None for `tools` itself.
    name: str | None = None


# None is unknown.
Value = str | int | list["Value"] | dict[str, "Value"] | _Function | _Tool | None
Names = ChainMap[str, Value]


class _TooMuchError(Exception):
    """A script can ask for far more work than its length suggests."""


def calls_in(source: str) -> list[Inner]:
    reader = _Reader()
    tree = _parse(source[:_LONGEST_SCRIPT].encode(errors="replace"))
    with suppress(_TooMuchError, RecursionError):
        reader.value(tree.root_node, Names({"tools": _Tool()}))
        # Something unknown, such as a promise, may call these.
        for function in reader.functions:
            if not function.is_called:
                reader.apply(function, [])
    return reader.calls


def _parse(script: bytes) -> Tree:
    """After a mistake the parser may read the rest again at every sign, so it is told that the script ends there."""
    reads_left = _MOST_READINGS * (len(script) // _CHUNK_BYTES + 1)

    def read(start: int, _point: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return script[start : start + _CHUNK_BYTES] if reads_left > 0 else b""

    tree = Parser(_LANGUAGE).parse(read)
    # A node's text comes through it too.
    reads_left = sys.maxsize
    return tree


class _Reader:
    def __init__(self) -> None:
        self.calls: list[Inner] = []
        self.functions: list[_Function] = []
        self._running: list[Node] = []
        self._steps = self._characters = 0

    def value(self, node: Node | None, names: Names) -> Value:
        self._steps += 1
        if self._steps > _MOST_STEPS or self._characters > _MOST_CHARACTERS or len(self.calls) >= _MOST_CALLS:
            raise _TooMuchError
        found = node and self._READERS.get(node.type, _Reader._unknown)(self, node, names)
        self._characters += len(found) if isinstance(found, str) else 0
        return found

    def apply(self, function: Value, arguments: list[Value]) -> Value:
        if isinstance(function, _Tool) and function.name:
            self.calls.append(Inner(function.name, _known(arguments[0] if arguments else None)))
        if not isinstance(function, _Function) or (node := function.node) in self._running:
            return None
        function.is_called, names = True, function.names.new_child()
        parameters = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
        is_bare = parameters and parameters.type == "identifier"
        self._bind(parameters, _part_of(arguments, "0") if is_bare else arguments, names)
        self._running.append(node)
        result = self.value(node.child_by_field_name("body"), names)
        self._running.pop()
        return result

    def _field(self, node: Node, field: str, names: Names) -> Value:
        return self.value(node.child_by_field_name(field), names)

    def _unknown(self, node: Node, names: Names) -> None:
        for child in node.named_children:
            self.value(child, names)

    def _last(self, node: Node, names: Names) -> Value:
        return [None, *self._list(node, names)][-1]

    def _block(self, node: Node, names: Names) -> Value:
        names, parts = names.new_child(), _parts(node)
        # A function can be called above its declaration.
        ordered = sorted(parts, key=lambda part: part.type != "function_declaration")
        values = [(part, self.value(part, names)) for part in ordered]
        return next((value for part, value in values if part.type == "return_statement"), None)

    def _name(self, node: Node, names: Names) -> Value:
        return names.get(_source(node))

    def _number(self, node: Node, _names: Names) -> Value:
        return int(digits[:20]) if (digits := _source(node)).isdecimal() else None

    def _text(self, node: Node, names: Names, *, is_raw: bool = False) -> str:
        def read(part: Node) -> str:
            if part.type == "template_substitution":
                return _as_text(self._last(part, names))
            return _source(part) if is_raw else _ESCAPE.sub(_unescaped, _source(part))

        if node.type == "string":
            text = _ESCAPE.sub(_unescaped, _source(node)[1:-1])
        else:
            text = "".join(map(read, node.named_children))
        # JavaScript spells some characters as two halves.
        return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _list(self, node: Node, names: Names) -> list[Value]:
        items: list[Value] = []
        for part in _parts(node):
            value = self.value(part, names)
            items += value if part.type == "spread_element" and isinstance(value, list) else [value]
            self._steps += len(value) if isinstance(value, list) else 0
        return items

    def _object(self, node: Node, names: Names) -> dict[str, Value]:
        fields: dict[str, Value] = {}
        for part in _parts(node):
            if part.type == "pair":
                fields[_key(part)] = self._field(part, "value", names)
            elif part.type == "shorthand_property_identifier":
                fields[_source(part)] = self._name(part, names)
            elif isinstance(spread := self.value(part, names), dict):
                fields |= spread
        return fields

    def _operation(self, node: Node, names: Names) -> Value:
        left, right = self._field(node, "left", names), self._field(node, "right", names)
        operator = _source(node.child_by_field_name("operator"))
        is_text = operator in ("+", "+=") and (isinstance(left, str) or isinstance(right, str))
        result = _as_text(left) + _as_text(right) if is_text else (left or right) if operator in ("||", "??") else None
        return result if node.type == "binary_expression" else self._set(node, result, names)

    def _choice(self, node: Node, names: Names) -> Value:
        _, first, second = (self._field(node, field, names) for field in ("condition", "consequence", "alternative"))
        return first or second

    def _member(self, node: Node, names: Names) -> Value:
        return _part_of(self._field(node, "object", names), self._member_name(node, names))

    def _member_name(self, node: Node, names: Names) -> str:
        index = node.child_by_field_name("index")
        return _as_text(self.value(index, names)) if index else _source(node.child_by_field_name("property"))

    def _function(self, node: Node, names: Names) -> Value:
        self.functions.append(function := _Function(node, names))
        if node.type == "function_declaration":
            self._bind(node.child_by_field_name("name"), function, names)
        return function

    def _declaration(self, node: Node, names: Names) -> None:
        self._bind(node.child_by_field_name("name"), self._field(node, "value", names), names)

    def _assignment(self, node: Node, names: Names) -> Value:
        return self._set(node, self._field(node, "right", names), names)

    def _set(self, assignment: Node, value: Value, names: Names) -> Value:
        name = _source(assignment.child_by_field_name("left"))
        next((scope for scope in names.maps if name in scope), names.maps[-1])[name] = value
        return value

    def _bind(self, pattern: Node | None, value: Value, names: Names) -> None:
        if pattern is None:
            return
        self._steps += 1
        if pattern.type in ("array_pattern", "formal_parameters"):
            for place, part in enumerate(_parts(pattern)):
                self._bind(part, _part_of(value, str(place)), names)
        elif pattern.type == "object_pattern":
            for part in _parts(pattern):
                self._bind(part.child_by_field_name("value") or part, _part_of(value, _key(part)), names)
        elif default := pattern.child_by_field_name("right"):
            self._bind(pattern.child_by_field_name("left"), value or self.value(default, names), names)
        else:
            names[_source(pattern)] = value

    def _loop(self, node: Node, names: Names) -> None:
        items = self._field(node, "right", names)
        is_over_items = _source(node.child_by_field_name("operator")) == "of"
        for item in [*items] if is_over_items and isinstance(items, list) and items else [None]:
            self._bind(node.child_by_field_name("left"), item, inner := names.new_child())
            self._field(node, "body", inner)

    def _call(self, node: Node, names: Names) -> Value:
        callee, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if callee is None or given is None:
            return self._unknown(node, names)
        if given.type == "template_string":
            return self._text(given, names, is_raw=True)
        if callee.type != "member_expression":
            return self.apply(self.value(callee, names), self._list(given, names))
        owner, method = self._field(callee, "object", names), self._member_name(callee, names)
        arguments = self._list(given, names)
        first = next(iter(arguments), None)
        if isinstance(owner, list):
            return self._list_method(owner, method, arguments)
        if isinstance(owner, str):
            return owner if method == "trim" else None
        if owner is None and isinstance(first, dict) and method in ("entries", "values"):
            return [[key, value] if method == "entries" else value for key, value in first.items()]
        return self.apply(_part_of(owner, method), arguments)

    def _list_method(self, items: list[Value], method: str, arguments: list[Value]) -> Value:
        self._steps += len(items)
        first = next(iter(arguments), None)
        if method in ("map", "forEach", "flatMap"):
            return [self.apply(first, [item]) for item in [*items]]
        if method == "join":
            texts, separator = [*map(_as_text, items)], _as_text(first) if arguments else ","
            return separator.join(texts) if sum(len(separator) + len(t) for t in texts) < _LONGEST_SCRIPT else None
        if method == "push":
            items += arguments
        return [[None, item] for item in items] if method == "entries" else items if method == "filter" else None

    _READERS: ClassVar[dict[str, Callable[[Any, Node, Names], Value]]] = {
        "identifier": _name,
        "number": _number,
        "array": _list,
        "object": _object,
        "ternary_expression": _choice,
        "variable_declarator": _declaration,
        "assignment_expression": _assignment,
        "for_in_statement": _loop,
        "call_expression": _call,
        **dict.fromkeys(("program", "statement_block"), _block),
        **dict.fromkeys(("string", "template_string"), _text),
        **dict.fromkeys(("binary_expression", "augmented_assignment_expression"), _operation),
        **dict.fromkeys(("member_expression", "subscript_expression"), _member),
        **dict.fromkeys(("arrow_function", "function_expression", "function_declaration"), _function),
        **dict.fromkeys(("await_expression", "parenthesized_expression", "return_statement", "spread_element"), _last),
    }


def _part_of(whole: Value, name: str) -> Value:
    if isinstance(whole, _Tool):
        return None if whole.name or name == _UNKNOWN_TEXT else _Tool(name)
    if isinstance(whole, list):
        return next((item for place, item in enumerate(whole[:_MOST_CALLS]) if str(place) == name), None)
    return whole.get(name) if isinstance(whole, dict) else None


def _known(argument: Value) -> dict[str, Any]:
    fields = argument if isinstance(argument, dict) else {"input": argument}
    return {
        name: value if isinstance(value, str) else [*map(_as_text, value)]
        for name, value in fields.items()
        if isinstance(value, str) or (isinstance(value, list) and value and isinstance(value[0], str))
    }


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _key(part: Node) -> str:
    return _source(part.child_by_field_name("key") or part.child_by_field_name("left") or part).strip("\"'")


def _source(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")


def _as_text(value: Value) -> str:
    return str(value) if isinstance(value, str | int) else _UNKNOWN_TEXT


def _unescaped(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2] or escape[3]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(escape[4], escape[4])
