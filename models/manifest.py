"""The format of a study's manifest."""

import json
import re
from collections import Counter
from typing import Annotated, Any, Literal, Self, cast

from pydantic import Field, model_validator

from .documents import Section, suggest
from .run_settings import Limits, RunSettings, Text, Texts, Treatment, optional


def _one_or_all(value: Any) -> list[Any]:
    return cast("list[Any]", value) if isinstance(value, list) else [value]


NameOrNumber = Annotated[str, Field(coerce_numbers_to_str=True)]

_PASSED = "True or false; or a count, such as `3/5` or `3 of 5`."
_TOTAL = "With it, `passed` is a count out of this. The share is the score, and a pass is all of them."

_KEYS_BY_KIND = {
    "sessions": {"snapshots"},
    "files": {"sidecar", "snapshots"},
    "table": {"rows", "table", "columns", "metrics", "ignore_columns", "input_includes_cache"},
    "snapshots": set[str](),
    "harbor": {"scorer"},
    "skill-creator": set[str](),
    "promptfoo": set[str](),
    "inspect": {"scorer"},
}


class Columns(Section):
    """`columns = { … }`: each key's value is the table's name for that column, or a dotted path into nested values.

    A column that already has the key's name needs no entry, whatever its case, spacing and punctuation.
    `cache_write_tokens`, for the writes of either lifetime, is found by name only.
    """

    arm: Text | None = optional("The arm. A table needs it, unless the source has `arm`.")
    task: Text | None = optional("The task. A table needs it, unless it has a `size`, which then names the task.")
    rep: Text | None = optional("Which repeat. Without it, repeats count from 1 in each setting, arm and task.")
    setting: Text | None = optional("The setting. Arms are compared only inside a setting.")
    kind: Text | None = optional("The kind of task.")
    passed: Text | None = optional(_PASSED)
    total: Text | None = optional(_TOTAL)
    score: Text | None = optional("From 0 to 1, or a percentage such as `80%`. It is used in place of a count's share.")
    discarded: Text | None = optional("Why the run enters no comparison, or true. Empty or false keeps the run.")
    answer: Text | None = optional("The final answer, which is checked against the task's `expect`.")
    model: Text | None = optional("The model, which decides the price of the tokens.")
    client_version: Text | None = optional("The version of Claude Code or Codex.")
    started_at: Text | None = optional("The date and time of the start. One with no zone is taken as UTC.")
    wall_ms: Text | None = optional("How long the run took, in milliseconds.")
    cost_usd: Text | None = optional(
        "The cost in US dollars. Without it, cost is computed from the model and the tokens."
    )
    reported_usd: Text | None = optional("The cost that the run's own tool reported.")
    token_equiv: Text | None = optional(
        "Input + 1.25 × cache writes + 0.1 × cache reads. Without it, this is computed."
    )
    input_tokens: Text | None = optional(
        "Input that was neither read from the cache nor written to it. See also the source's `input_includes_cache`."
    )
    output_tokens: Text | None = optional("Output.")
    cache_read_tokens: Text | None = optional("Input read from the cache.")
    cache_write_5m_tokens: Text | None = optional("Input written to the cache for five minutes.")
    cache_write_1h_tokens: Text | None = optional("Input written to the cache for an hour.")
    tool_calls: Text | None = optional("A count, a list of tool names, or a count for each name.")
    size: Text | None = optional("A number that the metrics grow with, such as a number of tools.")
    gold: Text | None = optional("The list of servers that the task needs.")
    servers: Text | None = optional("The list of servers that the agent had, or that could be ranked.")
    ranking: Text | None = optional("A list of servers, best first.")


class Sidecar(Section):
    """`sidecar = { … }`: a second file for each run of a `files` source, such as a grader's output.

    After `file` and `pattern`, each value is the key or dotted path at which that file has the fact.
    """

    file: Text = Field(
        description="Its path from the run's file. It can use the `{arm}`, `{task}`, `{rep}` and `{setting}` of the "
        "source's `path`."
    )
    pattern: Text | None = optional(
        "For text in place of JSON: a regular expression. Its named groups are the keys, and the last match counts. "
        "A group named after a key below needs no entry. With no group, the run passed if the pattern matches."
    )
    passed: Text | None = optional(_PASSED)
    total: Text | None = optional(_TOTAL)
    score: Text | None = optional("A number from 0 to 1, where a run can be partly right.")
    started_at: Text | None = optional("When the run started.")
    commit: Text | None = optional("The commit that it worked on.")

    @model_validator(mode="after")
    def _check_pattern(self) -> Self:
        try:
            compiled = re.compile(self.pattern or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"pattern: it is not a regular expression: {error}") from error
        if compiled.groups and not compiled.groupindex:
            raise ValueError("pattern: name its groups, as in (?P<passed>PASS|FAIL), or write (?:...) for no group")
        return self


class Source(Section):
    """`[[sources]]`: one place that runs come from."""

    kind: Literal["sessions", "files", "table", "snapshots", "harbor", "skill-creator", "promptfoo", "inspect"] = Field(
        description="`sessions` finds tasks in transcripts by their prompts. `files` has a file for each run, and "
        "`table` a row. `snapshots` is `/cost` text. The rest are the results of those harnesses."
    )
    path: Text | None = optional(
        "For `sessions`, a folder or a transcript. For `files`, a pattern such as "
        "`runs/{arm}/{task}/run{rep}.jsonl`; `{setting}`, `*` and `**` work too. For `table`, a CSV, JSON, JSON "
        "Lines, Parquet or SQLite file. For a harness, a folder, a file, or a pattern such as `jobs/{arm}--*`. For "
        "`snapshots`, a pattern such as `cost/{arm}/{task}-{when}.txt`. Only `snapshots` can leave it out, to use "
        "those recorded with `costreplay snapshot --arm --task`."
    )
    setting: Text | None = optional(
        "The setting of all its runs, such as one model on one repository. Arms are compared only inside a setting."
    )
    arm: Text | None = optional("The arm of all its runs.")
    snapshots: Text | None = optional(
        "For `sessions` and `files`: a pattern for the `/cost` text of its runs. `{when}` is `before` or `after`."
    )
    sidecar: Sidecar | None = optional("For `files`: a second file for each run, with its grade.")
    rows: Text | None = optional(
        "For a `table` in JSON: the key or dotted path of the list of runs. Default: the document, or its only list "
        "of objects."
    )
    table: Text | None = optional("For a `table` in SQLite: its name. Default: the only one.")
    columns: Columns = Field(default=Columns(), description="For a `table`: which column holds what.")
    metrics: dict[Text, Text] = Field(
        default_factory=dict,
        description="For a `table`: any other number to measure, as its name = its column or dotted path.",
    )
    ignore_columns: Texts = Field(
        default=(),
        description="For a `table`: columns not to read or ask about, with all that is nested in them. One that "
        "`columns` or `metrics` names is still read.",
    )
    input_includes_cache: bool | Literal["reads"] | None = optional(
        "For a `table`: `true` if the input column also counts cache reads and writes, which are then subtracted; "
        '`"reads"` if it also counts reads only; `false` if it counts neither.'
    )
    scorer: Text | None = optional(
        "For `harbor` and `inspect`: which of several rewards or scorers is the grade. `NAME.KEY` is one value of "
        "an Inspect scorer."
    )

    @model_validator(mode="after")
    def _check_keys_fit_kind(self) -> Self:
        if self.path is None and self.kind != "snapshots":
            raise ValueError("path: this key is required")
        for key in sorted(self.model_fields_set - {"kind", "path", "setting", "arm"} - _KEYS_BY_KIND[self.kind]):
            kinds = " or ".join(repr(kind) for kind, keys in _KEYS_BY_KIND.items() if key in keys)
            raise ValueError(f"{key}: only a source of kind {kinds} takes this key")
        return self


class Claim(Section):
    """`claim = { … }`: what a vendor says of an arm. The report says whether the runs support it."""

    text: Text = Field(description="The vendor's words.")
    ratio: float = Field(
        gt=0, allow_inf_nan=False, description="The arm's figure divided by the control's: \"7% cheaper\" is 0.93."
    )
    metric: Text | None = optional(
        "What it is judged on. Default: what its words name, which is tokens, cost, calls or time."
    )

    @model_validator(mode="before")
    @classmethod
    def _check_layout(cls, claim: Any) -> Any:
        if isinstance(claim, str | int | float):
            raise ValueError('write it as { text = "7% cheaper", ratio = 0.93 }')
        return claim


class Arm(Treatment):
    """`[arms.NAME]`: one way to do the tasks.

    In a `sessions` source, `branch`, `session` and `subagent` find its runs. If you give several, all must hold.
    """

    label: Text | None = optional("Its name in reports.")
    branch: Texts = Field(default=(), description="Its git branch. `*` is a wildcard.")
    session: Texts = Field(default=(), description="The ids of its sessions, or the start of each.")
    subagent: Text | None = optional("Its type of subagent.")
    servers: Texts = Field(default=(), description="The MCP servers that it is meant to use.")
    forbid: Texts = Field(
        default=(), description="Buckets or tool names that it must not use. `study run` makes deny rules of them."
    )
    settings: Text | None = optional(
        "Its Claude Code settings file. The audit reads its deny rules, and `study run` uses it."
    )
    preflight: Text | None = optional("The file that `study preflight` wrote for this arm.")
    mcp_config: Text | None = optional(
        "For `study run`: a JSON file of its MCP servers, as for `claude --mcp-config`. They start in the copy."
    )
    instructions: Text | None = optional("For `study run`: text for the end of the system prompt.")
    plugin_dir: Text | None = optional("For `study run`: the folder of one skill, or of a plugin with all its parts.")
    claim: Claim | None = optional("What a vendor says of it.")
    discarded: Text | None = optional("Why it enters no comparison. It is still reported.")
    note: Text | None = optional("A remark for the report.")


class Task(Limits):
    """`[tasks.NAME]`: one job that every arm does."""

    prompt: Text | None = optional(
        "What `study run` sends first. In a `sessions` source, text that only this task's first prompt contains, in "
        "any case and spacing."
    )
    follow_ups: Texts = Field(default=(), description="For `study run`: later prompts for the same session.")
    check: Text | None = optional(
        "For `study run`: a shell command to run in the copy afterwards. Exit status 0 passes. It finds the final "
        "answer in the file `$COSTREPLAY_ANSWER_FILE`. It has the run's time limit, or a minute if that is longer."
    )
    rubric: Text | None = optional(
        "For the judge of `study run`: what a good answer is like. It adds to the judge's own."
    )
    kind: Text | None = optional("A name for tasks of this sort, such as `refactor`. Results are also shown by kind.")
    expect: Texts = Field(
        default=(),
        description="To pass, the final answer must contain all of these exactly. With a `check`, a run must pass "
        "both.",
    )
    gold: Texts = Field(default=(), description="The servers that the task needs, to measure whether they were chosen.")
    discarded: Text | None = optional("Why it enters no comparison, in any arm.")
    note: Text | None = optional("A remark for the report.")


_UNDECLARED_ARM, _UNDECLARED_TASK = Arm(), Task()


class RunNote(Section):
    """`[[runs]]`: what you know about a run."""

    arm: Text | None = optional("The run's arm. Default: every arm.")
    task: NameOrNumber = Field(description="The run's task.")
    rep: NameOrNumber | None = optional("Which repeat. Default: every repeat.")
    setting: Text | None = optional("The run's setting. Default: every setting.")
    passed: bool | None = optional("Whether it passed. This overrules any other grade, and makes a score 1 or 0.")
    discarded: Text | None = optional("Why it enters no comparison. It is still reported.")
    note: Text | None = optional("A remark for the report.")


class Judge(Section):
    """`[judge]`: where two arms are subagents, a third subagent that scored their answers."""

    subagent: Text = Field(description="The judge's type of subagent.")
    agent_a: Text = Field(description="The arm that the judge knows as `agent_a`.")
    agent_b: Text = Field(description="The arm that the judge knows as `agent_b`.")


class Notes(Section):
    """`[notes]`: your own words, for sections of the report."""

    verdict: Text | None = optional("On the verdict.")
    caveats: Text | None = optional("On what could change the verdict.")
    results: Text | None = optional("On how each task came out.")
    tools: Text | None = optional("On the tools that each arm used.")
    pacing: Text | None = optional("On the order of the runs, and their pauses.")
    failures: Text | None = optional("On where each arm went wrong.")
    cohort: Text | None = optional("On versions and settings.")
    discarded: Text | None = optional("On what was discarded.")
    limits: Text | None = optional("On the study's limits.")
    method: Text | None = optional("On where the data came from.")


class Manifest(Section):
    """A costreplay study: which runs there are, and what to compare. It needs `[[sources]]` or `[run]`."""

    title: Text | None = optional("The title of the report.")
    control: Text | None = optional(
        "The arm that the others are compared with. Default: the first with no `servers` and no `claim`, or none if "
        "there are `contrasts`. For a harness's results, it is guessed from the arms' names."
    )
    metric: Text = Field(
        default="cost_usd",
        description="What is compared; less is better. It can also be `reported_usd` (what the client said), "
        "`paced_usd` (without pauses), `isolated_usd` (if each task had run alone), `token_equiv`, "
        "`input_tokens`, `output_tokens`, `cache_read_tokens`, `cache_write_tokens`, `total_tokens`, "
        "`tool_calls`, `wall_ms`, or a table's column or one of its `metrics`. For a harness's results, "
        "the default is the best that they have.",
    )
    contrasts: tuple[tuple[Text, Text], ...] = Field(
        default=(), description='More pairs of arms to compare: `[["a", "b"]]` is a against b.'
    )
    quality_margin: float = Field(
        default=0.05,
        gt=0,
        lt=1,
        description="How much lower a pass rate or score may be, and still count as good. 0.05 is 5 points.",
    )
    tasks_per_day: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        description="Adds each arm's cost over 30 days, at this many tasks a day.",
    )
    rules: Text | None = optional("A file of your own bucket rules, which go on top of the default ones.")
    preflight: Text | None = optional(
        "The file that `study preflight` wrote. Default: `preflight.json` beside the manifest, if there is one."
    )
    columns: Columns = Field(default=Columns(), description="For every `table` source. A source's own entries win.")
    metrics: dict[Text, Text] = Field(
        default_factory=dict, description="As in a source, for every `table`. A source's own entries win."
    )
    ignore_columns: Texts = Field(default=(), description="As in a source, for every `table`.")
    sources: tuple[Source, ...] = Field(
        default=(), json_schema_extra={"minItems": 1}, description="Where existing runs are."
    )
    run: RunSettings | None = optional("How `study run` makes the runs.")
    arms: dict[Text, Arm] = Field(
        default_factory=dict, description="The arms. One that a path or a column names need not be declared."
    )
    tasks: dict[Text, Task] = Field(
        default_factory=dict, description="The tasks. One that a path or a column names need not be declared."
    )
    runs: tuple[RunNote, ...] = Field(default=(), description="Your own grades and remarks on runs.")
    judge: Judge | None = optional("The subagent that judged paired subagents.")
    notes: Notes = Field(default=Notes(), description="Your own words for the report.")

    def arm(self, name: str) -> Arm:
        """An arm found in a path or a column need not be declared."""
        return self.arms.get(name) or _UNDECLARED_ARM

    def task(self, name: str) -> Task:
        return self.tasks.get(name) or _UNDECLARED_TASK

    @model_validator(mode="before")
    @classmethod
    def _check_layout(cls, document: Any) -> Any:
        """The slips that TOML invites, which pydantic would describe in Python's words."""
        given = cast("dict[str, Any]", document) if isinstance(document, dict) else {}
        for key in ("arms", "tasks"):
            if not isinstance(given.get(key, {}), dict):
                raise ValueError(f"{key}: write it as [{key}.NAME], once for each")
        if not all(isinstance(pair, list) for pair in _one_or_all(given.get("contrasts", []))):
            raise ValueError('contrasts: write it as a list of pairs: [["a", "b"]]')
        tables = [
            *((Source, source) for source in _one_or_all(given.get("sources"))),
            (RunSettings, given.get("run")),
            *((Arm, arm) for arm in given.get("arms", {}).values()),
            *((Task, task) for task in given.get("tasks", {}).values()),
        ]
        for section, table in tables:
            for key in sorted(cls.model_fields.keys() - section.model_fields.keys()):
                if isinstance(table, dict) and key in table:
                    raise ValueError(f"{key}: move this key to the top of the file, above the first [table]")
        return cast("Any", document)

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        if not (self.sources or self.run):
            raise ValueError("sources: a study needs at least one, or a [run] table")
        numbers: dict[str, int] = {}
        for number, source in enumerate(self.sources, 1):
            if (first := numbers.setdefault(json.dumps(source.model_dump(), sort_keys=True), number)) < number:
                raise ValueError(f"sources[{number}]: it repeats sources[{first}], so every run would count twice")
        for number, (arm, against) in enumerate(self.contrasts, 1):
            if arm.casefold() == against.casefold():
                raise ValueError(f"contrasts[{number}]: name two different arms")
        labels = Counter(arm.label or name for name, arm in self.arms.items())
        for name, arm in self.arms.items():
            if arm.label and labels[arm.label] > 1:
                raise ValueError(f"arms.{name}.label: another arm is called {arm.label!r} too")
        return self

    @model_validator(mode="after")
    def _check_judge(self) -> Self:
        for key in ("agent_a", "agent_b") if self.judge else ():
            if not self.arm(arm := getattr(self.judge, key)).subagent:
                paired = [name for name, declared in self.arms.items() if declared.subagent]
                hint = suggest(arm, paired) if paired else "give two arms a `subagent`"
                raise ValueError(f"judge.{key}: {arm!r} is not an arm with a subagent; {hint}")
        return self
