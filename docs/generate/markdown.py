"""What the pages have in common."""

import re
from collections.abc import Iterable, Sequence
from textwrap import fill


class UndescribedError(Exception):
    """The code and its descriptions disagree, so no page can be written until a person mends them."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = list(dict.fromkeys(problems))


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (headers, *rows))
    return "\n".join([head, "|---" * len(headers) + "|", *body])


def link(heading: str, text: str = "") -> str:
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[{text or heading}](#{anchor})"


def paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def wrapped(text: str) -> str:
    return fill(text, 120, break_on_hyphens=False, break_long_words=False)
