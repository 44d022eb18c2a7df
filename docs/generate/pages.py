"""Which pages are generated, and how one is brought up to date."""

from collections.abc import Callable
from pathlib import Path

from . import audit, commands, json_keys, manifest, views
from .markdown import UndescribedError

PAGES: dict[str, Callable[[], str]] = {
    "commands.md": commands.page,
    "json.md": json_keys.page,
    "sql.md": views.page,
    "manifest.md": manifest.page,
    "study.schema.json": manifest.schema,
    "audit.md": audit.page,
}
# What is above it in a Markdown page is written by hand.
_MARK = "<!-- `make docs` writes the rest of this page from the code. -->\n"


def refresh(path: Path, only_checks: bool) -> list[str]:
    """Returns what is wrong, with its remedy."""
    old = path.read_text(encoding="utf-8") if path.exists() else ""
    introduction, mark, _ = old.partition(_MARK)
    if path.suffix == ".md" and not mark:
        return [f"it must have this line after its introduction: {_MARK.strip()}"]
    try:
        generated = PAGES[path.name]()
    except UndescribedError as error:
        return error.problems
    new = f"{introduction}{mark}\n{generated}" if mark else generated
    if new != old:
        if only_checks:
            return ["it is stale; run `make docs`"]
        path.write_text(new, encoding="utf-8", newline="\n")
    return []
