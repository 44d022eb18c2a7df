"""The keys of a manifest that tell `study run` what to do."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from .documents import Section


def optional(description: str) -> Any:
    """A key with no default. `make docs` puts each description in docs/manifest.md and the JSON Schema."""
    return Field(default=None, description=description)


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_one_or_many, json_schema_input_type=Text | list[Text])]
Dollars = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Treatment(Section):
    """For `study run`. An arm's `allow`, `env` and `setup` add to those of `[run]`. Its other keys replace them."""

    model: Text | None = optional(
        "The model. `study run` needs one. In any study, the audit accepts that an arm has the model named here."
    )
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = optional("How hard the model thinks.")
    tools: Texts | None = optional("The only built-in tools that exist. Default: Claude Code's usual ones.")
    allow: Texts = Field(
        default=(),
        description="Permission rules for what may run, such as `Edit` or `Bash(pytest:*)`. Claude Code offers Grep "
        "and Glob only if they are named.",
    )
    env: dict[Text, Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(
        default_factory=dict[str, str], description="Environment variables, for Claude Code and for the commands."
    )
    setup: Text | None = optional(
        "A shell command to run in the copy before each run. Its time is reported apart, and its changes are not in "
        "the diff."
    )


class Limits(Section):
    """For `study run`: limits on one run. A task's own replace those of `[run]`."""

    max_turns: int | None = Field(default=None, gt=0, description="Stop the run after this many of the agent's steps.")
    timeout_seconds: float | None = Field(
        default=None, gt=0, le=10**6, description="Stop the run after this long. Default: 1,800."
    )
    max_usd: Dollars | None = optional(
        "Stop the run at this cost. The model is told the amount. A model with no price needs this key."
    )


class RubricJudge(Section):
    """`judge = { … }` in `[run]`: a model with no tools that scores each answer from 0 to 1."""

    model: Text = Field(description="The judge's model.")
    rubric: Text | None = optional("What a good answer is like, in every task. A task's own `rubric` adds to it.")


class RunSettings(Treatment, Limits):
    """`[run]`: how `costreplay study run` runs each task in each arm.

    Commands and `mcp_config` can use `${COSTREPLAY_STUDY_DIR}`, the manifest's folder, for files that are not in
    the copy of the repository.
    """

    repo: Text = Field(
        default=".",
        description="The git repository. Each run gets a fresh copy. A folder inside a repository is where runs start.",
    )
    commit: Text = Field(default="HEAD", description="The commit to copy. A study stays at it when HEAD moves on.")
    repeats: int = Field(
        default=3, gt=0, le=1000, description="The number of rounds. A round runs each task once in each arm."
    )
    budget_usd: Dollars = Field(
        description="The budget for the whole study, with warm-ups, failed attempts and judges."
    )
    out: Text = Field(default="runs", description="The folder that keeps the results.")
    cache: Literal["warm", "cold"] = Field(
        default="warm",
        description="Whether each run starts with its arm's tools and system prompt in the cache, or with nothing.",
    )
    cache_lifetime: Literal["5m", "1h"] = Field(default="5m", description="How long an unused cache lasts.")
    seed: int = Field(default=1, description="Decides the order of the runs.")
    stop_early: bool = Field(
        default=False,
        description="From the third round on, stop once every difference in cost on these tasks is far beyond "
        "chance (p under 0.001, divided by the number of comparisons). It settles cost, and not "
        "quality.",
    )
    judge: RubricJudge | None = optional("A model that scores the answers.")
