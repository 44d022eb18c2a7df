"""Stand-ins for whatever a shared report must not give away."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from ..classify.defaults import default_rules_text
from ..ledger import allowed

REMOVED = "(removed)"


class Redactor:
    """Passes text through unless `is_on`. A name keeps its stand-in, and they are numbered in order of first use."""

    def __init__(self, is_on: bool) -> None:
        self.is_on = is_on
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def name(self, kind: str, name: str, public: Collection[str] = ()) -> str:
        """Such as `project 1`."""
        if not self.is_on or name in public:
            return name
        numbers = self._numbers[kind]
        return f"{kind} {numbers.setdefault(name, len(numbers) + 1)}"

    def text(self, text: str, instead: str = REMOVED) -> str:
        """For prompts, commands and paths, which need not be told apart."""
        return instead if self.is_on else text

    def model(self, name: str) -> str:
        """Anything but a plain model id may be an ARN, or a gateway's own name."""
        return name if allowed.MODEL.fullmatch(name) else self.name("model", name)

    def agent(self, name: str) -> str:
        return name if allowed.AGENT_TYPE.fullmatch(name) else self.name("agent", name)

    def server(self, name: str) -> str:
        return self.name("server", name)

    def tool(self, name: str) -> str:
        return name if allowed.TOOL.fullmatch(name) else self.name("tool", name)

    def bucket(self, name: str) -> str:
        """A bucket that the user's rules add is a name of theirs."""
        return self.name("bucket", name, _default_buckets()) if self.is_on else name

    def rule_set(self, name: str) -> str:
        """A rule set's name holds that of the user's file."""
        return re.sub(r"(?s) \+ .* \(", " + own rules (", name) if self.is_on else name


@cache
def _default_buckets() -> list[str]:
    return tomllib.loads(default_rules_text())["order"]
