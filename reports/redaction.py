"""Stand-ins for whatever a shared report must not give away."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from ..classify.defaults import default_rules_text

REMOVED = "(removed)"

_BUILT_IN_AGENTS = frozenset({"general-purpose", "Explore", "Plan", "Bash", "claude-code-guide", "statusline-setup"})
_BUILT_IN_TOOLS = frozenset(
    """Agent AskUserQuestion Bash BashOutput Edit EnterPlanMode ExitPlanMode Glob Grep KillBash KillShell LS LSP
    ListMcpResourcesTool Monitor MultiEdit NotebookEdit NotebookRead PowerShell Read ReadMcpResourceTool SendMessage
    Skill SlashCommand Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoRead TodoWrite ToolSearch
    WebFetch WebSearch Write""".split()  # noqa: SIM905
)
_PUBLIC_MODEL = re.compile(r"claude(?:-(?:opus|sonnet|haiku|fable|mythos|\d{1,2}))+(?:-\d{8})?(?:\[1m\])?")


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
        return name if _PUBLIC_MODEL.fullmatch(name) else self.name("model", name)

    def agent(self, name: str) -> str:
        return self.name("agent", name, _BUILT_IN_AGENTS)

    def server(self, name: str) -> str:
        return self.name("server", name)

    def tool(self, name: str) -> str:
        return self.name("tool", name, _BUILT_IN_TOOLS)

    def bucket(self, name: str) -> str:
        """A bucket that the user's rules add is a name of theirs."""
        return self.name("bucket", name, _default_buckets()) if self.is_on else name


@cache
def _default_buckets() -> list[str]:
    return tomllib.loads(default_rules_text())["order"]
