"""How `study run` made the runs, and what it spent beside them."""

from collections.abc import Iterator

from ...models.formats import counted, listed, usd
from ..page.blocks import Block, Items
from .wording import Voice

_UNSCORED = {
    "outage": "met an outage",
    "refused": "met a usage limit or a refusal",
    "interrupted": "were interrupted",
    "started": "were interrupted",
    "unchecked": "were interrupted in their check",
    "over-budget": "ran out of budget",
    "replaced": "belong to an earlier form of their arm or task",
}


def runner_blocks(voice: Voice) -> list[Block]:
    return [Items([*runner_sentences(voice), *spending_sentences(voice)])] if voice.study.runner else []


def runner_sentences(voice: Voice) -> Iterator[str]:
    facts, settings = voice.study.runner, voice.study.manifest.run
    if not (facts and settings):
        return
    yield (
        "Each run had a fresh copy of the repository and a fresh session, with none of the author's own instructions, "
        f"memory, servers or hooks. Rounds ran each task once in each arm, in a balanced order (seed {settings.seed})."
    )
    how = "warmed with its arm's tools and system prompt" if settings.cache == "warm" else "made cold"
    yield f"For every run, the prompt cache was {how}, and its lifetime was {settings.cache_lifetime}."
    yield (
        f"Up to {facts.jobs} runs went on at once, which affects their times."
        if facts.jobs > 1
        else "Runs went on one at a time."
    )
    if (made := len(voice.study.kept)) < facts.planned_runs:
        rule = (
            " It was set to stop early, from the third round on, once the cost clearly differed (p under 0.001)."
            * settings.stop_early
        )
        planned, rounds = counted(facts.planned_runs, "planned run"), counted(facts.rounds, "round")
        yield f"Only {made:,} of {planned} are compared, from {rounds}.{rule}"
    if settings.judge:
        yield (
            f"Scores are model-judged: {settings.judge.model}, with no tools, scored each answer against a rubric, in "
            "shuffled order and without being told the arm. A run that failed its check scores 0."
        )
    if facts.unscored:
        causes = listed([f"{count:,} {_UNSCORED[status]}" for status, count in facts.unscored.items()])
        yield f"Other sessions count for no arm: {causes}."


def spending_sentences(voice: Voice) -> Iterator[str]:
    if not (facts := voice.study.runner):
        return
    parts = {
        "warm-ups": facts.warm_up_usd,
        "the judge": facts.judge_usd,
        "sessions that count for no arm": facts.unscored_usd,
    }
    if spent := [f"{usd(cost, 4 if cost < 0.1 else 2)} on {name}" for name, cost in parts.items() if cost]:
        yield f"Apart from the runs, the study spent {listed(spent)}."
    if facts.setup_ms:
        times = listed([f"{voice.amount(ms, 'wall_ms')} for {voice.label(arm)}" for arm, ms in facts.setup_ms.items()])
        yield f"Setting up a copy took on average {times}. That is not in a run's time."
    if facts.api_retries:
        yield f"Within the runs, the client repeated {counted(facts.api_retries, 'request')} that the API had failed."
