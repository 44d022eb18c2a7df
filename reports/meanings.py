"""What the figures mean, in the same words for the terminal and for pages."""

ALLOCATION_NOTE = (
    "Tool calls are not billed one by one, so these dollars are shares of the bill. "
    "Each is the cost of adding something to the context, and of reading it again at every later request."
)
NO_LIFETIMES = (
    "the table of pauses and the comparison of cache lifetimes, since Codex does not record how long its cache lasts"
)
NO_REPLAY = "other settings, since a replay knows only Claude Code's settings, models and cache lifetimes"
LIFETIME_ASSUMPTIONS = (
    "Comparing cache lifetimes assumes the same requests at the same times. "
    "With one hour, a pause of up to an hour causes no miss. "
    "With five minutes, a longer pause loses the cached conversation. "
    "Misses with other causes stay as they were."
)
MISS_CAUSES = {
    "idle": "expired in a pause",
    "after-pause": "pause of over 5 min, in Codex",
    "model-switch": "model changed",
    "compaction": "compaction",
    "prefix-changed": "tools, instructions or history changed",
    "unexplained": "unexplained",
}
CACHE_STATES = {"warm": "warm", "expired": "lost", "shared": "partly warm", "cold": "cold"}
SOURCE_MEANINGS = {
    "output": "replies: generated, then read again",
    "prefix": "instructions and tool descriptions",
    "rebuilds": "writing to the cache again after a miss",
    "prompts": "what you typed, and subagents' tasks",
    "summary": "compaction and its summaries",
    "inherited": "context that a fork or resume began with",
    "advisor": "requests to an advisor model",
    "declined": "attempts that a model declined partway",
    "web": "fees for web searches",
    "unrecorded": "billed, but in no conversation",
    "carried-in": "context from requests that are filtered out",
}
