"""What the terminal and the JSON both say of an account's limits."""

from collections.abc import Iterator

from ...analysis.limits import LEAST_RISE, Limits
from ...models.clients import CLAUDE_CODE
from ...models.formats import listed, one_line
from ..doubts import LOWER_BOUND_KEY

_NO_READINGS = (
    "There are no readings of your limits. Claude Code gives them only to its status line, and only with a "
    "subscription. If you have not run `costreplay setup`, do so. Then start a new session and send a prompt. "
    "For Codex's limits, add `--client codex`."
)
NO_FORECAST = "There is no forecast: it needs priced requests that go back at least a day."
_MOST_NAMED = 5


def no_readings(limits: Limits) -> str:
    return "Codex's rollouts hold no readings of your limits." if limits.is_codex_alone else _NO_READINGS


def limits_notes(limits: Limits) -> Iterator[str]:
    costs = [*(window.cost for window in limits.windows), *(week.cost for week in limits.weeks)]
    if limits.windows:
        apps = "the Claude apps" if all(window.client == CLAUDE_CODE for window in limits.windows) else "other apps"
        yield f"The percentages cover the whole account. The dollars leave out other machines and {apps}."
    if len({window.name for window in limits.windows}) < len(limits.windows):
        yield "Windows of one kind with different resets are probably those of different accounts."
    if any(week.per_percent.usd is None for week in limits.weeks):
        yield f"The cost per 1% is unknown until use has risen by {LEAST_RISE}%, with priced requests in that time."
    if any(cost.is_lower_bound for cost in costs):
        yield f"{LOWER_BOUND_KEY} A transcript is missing, or does not record all that was spent."
    if any(cost.unpriced_requests for cost in costs):
        yield "Some dollars (*) leave out unpriced requests; see `costreplay prices --help`."
    if limits.other_labels:
        labels = listed([one_line(label, 64) for label in limits.other_labels], _MOST_NAMED)
        yield f"Readings merged from {labels} are left out; `--label NAME` shows them."
