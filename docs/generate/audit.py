"""docs/audit.md: every check, in its own words."""

from ...studies.checks.audit import CHECKS
from .markdown import link, paragraphs, table, wrapped


def page() -> str:
    parts = [table(("Check", "Means", "Blocks"), [(link(check.name), check.title, check.blocks) for check in CHECKS])]
    for check in CHECKS:
        parts += [
            f"### {check.name}",
            wrapped(f"{check.looks_for} `count` is the number of {check.counts}."),
            wrapped(f"**Remedy:** {check.remedy}"),
        ]
    return paragraphs(parts)
