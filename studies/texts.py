"""How prompts are matched, and how names are put in order."""

import re


def folded(prompt: str) -> str:
    """As a task's text is matched: in any case and with any spacing."""
    return " ".join(prompt.casefold().split())


def natural_order(name: str) -> list[tuple[int, str]]:
    """T2 before T10."""
    return [(len(part), part) if number % 2 else (0, part) for number, part in enumerate(re.split(r"([0-9]+)", name))]
