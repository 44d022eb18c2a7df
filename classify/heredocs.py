"""Lifts heredocs out of a script before it is parsed.

The grammar fails on common forms such as `<<EOF 2>&1 | head`, and a long body should not use up the parse budget.
"""

import re
from typing import NamedTuple

_OPENER = re.compile(r"""(?<!<)<<-?[ \t]*(?:(['"])([^'"\n]{1,80})\1|(\\?)([A-Za-z_][\w.-]{0,80}))""")
_MAX_OPENERS = 200


class Heredoc(NamedTuple):
    body: str
    expands: bool


def lift_heredocs(text: str) -> tuple[str, dict[int, Heredoc]]:
    """The text with each heredoc made a plain `<` redirect and its body blanked, and the bodies by that `<`'s offset.

    No character moves, so offsets into the result are offsets into the original.
    """
    heredocs: dict[int, Heredoc] = {}
    position = 0
    for _ in range(_MAX_OPENERS):
        opener = _OPENER.search(text, position)
        if opener is None:
            break
        start, position = opener.span()
        body_start = _next_line(text, position)
        closer = _find_closer(text, opener[2] or opener[4], body_start)
        if closer is None:
            continue
        heredocs[start] = Heredoc(text[body_start : closer[0]].lstrip(" "), expands=not (opener[1] or opener[3]))
        redirect = "<".ljust(position - start, "_")
        text = text[:start] + redirect + text[position:body_start] + " " * (closer[1] - body_start) + text[closer[1] :]
    return text, heredocs


def _next_line(text: str, position: int) -> int:
    end = text.find("\n", position)
    while end > 0 and text[end - 1] == "\\":
        end = text.find("\n", end + 1)
    return len(text) if end < 0 else end + 1


def _find_closer(text: str, delimiter: str, body_start: int) -> tuple[int, int] | None:
    pattern = re.compile(rf"\n\t*{re.escape(delimiter)}(?=\r?\n|\)|\Z)")
    closer = pattern.search(text, body_start - 1)
    return closer.span() if closer else None
