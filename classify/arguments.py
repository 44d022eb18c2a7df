"""Tells a program's name, script and operands apart, by the syntax that the default rules give for it."""

import re
from typing import NamedTuple

from ..models.rules import Syntax
from .commands import Word, literal

_WINDOWS_SUFFIX = re.compile(r"\.(?:exe|cmd|bat)$")


class Arguments(NamedTuple):
    script: str | None  # the code or pattern given on the command line
    operands: list[Word]


def program_name(word: Word) -> str:
    """`grep` for `/usr/bin/grep`, `\\grep` and `C:\\tools\\Grep.exe`."""
    name = word.value.lower()
    if name.isalpha():
        return name
    if re.match(r"(?:[A-Za-z]:|\.\.?)\\", word.written):
        name = word.written.lower()
    if name.startswith("@"):
        name = name[1:].removesuffix("/cli")  # an npm package, as in `npx @ast-grep/cli`
    name = name.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return _WINDOWS_SUFFIX.sub("", name)


def without_version(program: str) -> str:
    """`python` for `python3.12`."""
    return program.rstrip("0123456789.") or program


def split_arguments(words: list[Word], syntax: Syntax) -> Arguments:
    scripts: list[str] = []
    operands: list[Word] = []
    has_script_file = False
    remaining = iter(words[1:] if words and words[0].value in syntax.verbs else words)
    for word in remaining:
        if word.value == "--":
            operands += remaining
        elif len(word.value) < 2 or word.value[0] != "-":
            operands.append(word)
            if syntax.script_from_stdin and not scripts:
                operands += remaining  # options after a script's name are that script's
        elif word.value in syntax.pair_options:
            next(remaining, None)
            next(remaining, None)
        elif option := _option_with_value(word.value, syntax):
            name, value = option
            value = value or next(remaining, literal("")).value
            has_script_file |= name in syntax.script_file_options
            if name in syntax.script_options:
                scripts.append(value)
    if syntax.script_is_first_operand and operands and not scripts and not has_script_file:
        scripts.append(operands.pop(0).value)
    return Arguments("\n".join(scripts) if scripts else None, operands)


def _option_with_value(text: str, syntax: Syntax) -> tuple[str, str] | None:
    """The option in this word that takes a value, and as much of the value as the word holds: `-nA3`, `--file=x`."""
    name, equals, value = text.partition("=")
    # After a single letter, as in `cut -d=`, the sign is the value.
    if _takes_value(name, syntax) and (len(name) > 2 or not equals):
        return name, value
    if not text.startswith("--"):
        for index, letter in enumerate(text[1:12], 2):
            if _takes_value(f"-{letter}", syntax):
                return f"-{letter}", text[index:]
    return None


def _takes_value(option: str, syntax: Syntax) -> bool:
    return option in syntax.value_options or option in syntax.script_options or option in syntax.script_file_options
