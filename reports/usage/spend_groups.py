"""What the groups of `daily`, `weekly` and `monthly` are called."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from ...analysis.spend import Grouping
from ...models.formats import UNKNOWN

_LONGEST_PROJECT = 24
_KINDS = {"repo": "Project", "pr": "Pull request"}


def group_key(by: Grouping) -> str:
    """In JSON and CSV."""
    return by if by in ("label", "project") else "group"


def group_value(group: str | None, by: Grouping) -> str | None:
    """In JSON and CSV, where a repository has its whole path, so that its name does not depend on the others."""
    return _whole_name(group, by) if group_key(by) == "group" else group


def nested_header(header: str, by: Grouping | None) -> str:
    """For a column that has each group's name, and its rows under it."""
    return f"{_KINDS.get(by, by.capitalize())} / {header}" if by else header


def group_headings(groups: Collection[str | None], by: Grouping) -> dict[str | None, str]:
    """In a table."""
    names = {group: _whole_name(group, by) for group in groups}
    if by == "project":
        # Claude Code names a project's folder after its whole path, and only the end tells projects apart.
        return {
            group: f"…{name[1 - _LONGEST_PROJECT :]}" if len(name) > _LONGEST_PROJECT else name
            for group, name in names.items()
        }
    if by == "repo":
        short = short_paths(names.values())
        return {group: short[name] for group, name in names.items()}
    if by == "branch":
        parts = {group: name.rpartition(":") for group, name in names.items()}
        short = short_paths(path for path, _, _ in parts.values())
        return {group: f"{short[path]}:{branch}" for group, (path, _, branch) in parts.items()}
    return names


def short_paths(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, or as many parts as tell it from the others."""
    parts = {path: re.split(r"[/\\]", path) for path in paths}
    ends = Counter(tuple(its[-count:]) for its in parts.values() for count in range(1, len(its) + 1))
    return {
        path: next(("/".join(its[-n:]) for n in range(1, len(its)) if its[-1] and ends[tuple(its[-n:])] == 1), path)
        for path, its in parts.items()
    }


def _whole_name(group: str | None, by: Grouping) -> str:
    if group:
        return f"{group}(no branch)" if by == "branch" and group.endswith(":") else group
    return {"label": "(this store)", "pr": "(no pull request)"}.get(by, UNKNOWN)
