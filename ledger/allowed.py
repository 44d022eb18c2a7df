"""The only words from a transcript that a redacted export or report repeats: ids, and the client's and API's names."""

import re

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

UUID = re.compile(_UUID, re.IGNORECASE)
ID = re.compile(r"[\w.:~-]{1,200}(?:/(?:advisor|compaction)-\d+(?::\d+){3})?", re.ASCII)
# The figures that follow the session in a total's id.
TOTAL_ID = re.compile(r"[\w.:~-]{0,200}(?:/(?:[\w.-]{1,200}|[\d :.+-]{1,40})){1,3}", re.ASCII)
# A subagent's id can hold a name that the user gave it.
THREAD = re.compile(
    rf"{_UUID}|sidechain|(?:a(?:compact|side_question|prompt_suggestion)-)?[0-9a-f]{{1,40}}|(?:toolu|call)_\w{{1,100}}",
    re.ASCII,
)
MODEL = re.compile(
    r"(?:(?:us|eu|apac|global)\.)?(?:anthropic[./])?claude(?:-(?:opus|sonnet|haiku|fable|mythos|latest|v?\d+(?:[.:]\d+)?))+"
    r"(?:@\d{8})?(?:\[1m\])?"
)
VERSION = re.compile(r"\d{1,4}(?:\.\d{1,5}){1,3}")
# What our own readers call things, such as an outcome or a kind of prompt.
OUR_WORD = re.compile(r"[a-z-]{1,20}")

STATE = re.compile(
    r"end_turn|tool_use|max_tokens|stop_sequence|pause_turn|refusal|model_context_window_exceeded|compaction"
    r"|(?:model|system|tools|messages|params)_changed|previous_message_not_found|unavailable"
    r"|completed|async_launched|teammate_spawned|success|before|after"
    r"|error(?:_(?:max_turns|during_execution|max_budget_usd|max_structured_output_retries))?"
)
AGENT_TYPE = re.compile(r"general-purpose|Explore|Plan|Bash|claude-code-guide|statusline-setup")
TOOL = re.compile(
    r"Bash|PowerShell|Grep|Glob|Read|LS|NotebookRead|Edit|MultiEdit|Write|NotebookEdit|WebFetch|WebSearch|web_fetch"
    r"|web_search|Agent|Task|SendMessage|TeamCreate|TeamDelete|Workflow|ToolSearch|MCPSearch|TodoWrite|TodoRead"
    r"|Task(?:Create|Update|List|Get|Output|Stop)|(?:Enter|Exit)(?:PlanMode|Worktree)|AskUserQuestion|Skill"
    r"|SlashCommand|BashOutput|KillShell|KillBash|LSP|ScheduleWakeup|Cron(?:Create|Delete|List)|StructuredOutput"
    r"|ListMcpResourcesTool|ReadMcpResourceTool|Monitor|unknown"
)
