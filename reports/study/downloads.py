"""The study's data as files inside the page, and what their columns mean."""

from ..page.blocks import Block, Code, Downloads, Fold, Table
from ..page.files import csv_download, json_download
from .data import RUN_KEYS, study_data
from .wording import Voice

_RUN_COLUMNS = {
    "setting": "Arms are compared only inside a setting",
    "arm": "As this report names it",
    "arm_key": "As the manifest and the JSON name it",
    "task": "The task's name",
    "rep": "Which repeat of the task this is",
    "passed": "Whether the run passed; empty if it is not graded",
    "score": "From 0 to 1, where a run can be partly right",
    "cost_usd": "Dollars at list prices, as it ran",
    "reported_usd": "Dollars that the client or the harness reported",
    "paced_usd": "Dollars without the cache rebuilds that pauses caused",
    "isolated_usd": "Dollars if it had run alone, on an empty cache and with no pauses",
    "token_equiv": "Input + 1.25 × cache writes + 0.1 × cache reads",
    "cache_state": "At its first request: cold, shared, warm or expired",
    "tool_calls": "Calls made, denied ones included",
    "input_tokens": "Input that was not cached",
    "output_tokens": "What the model wrote",
    "cache_read_tokens": "Input read from the cache",
    "cache_write_tokens": "Input written to the cache",
    "wall_ms": "Milliseconds from start to end",
    "size": "What the measures scale with",
    "is_lower_bound": "Whether its transcript is known to lack some spend",
    "discarded": "Why it enters no comparison",
    "is_archived": "Whether its transcript is deleted, and was read from the archive",
}


def download_blocks(voice: Voice) -> list[Block]:
    data = study_data(voice)
    metrics = list(dict.fromkeys(name for run in voice.study.runs for name in run.metrics))
    columns = [*RUN_KEYS[:2], "arm_key", *RUN_KEYS[2:]]
    named = (run | {"arm": data["labels"][run["arm"]], "arm_key": run["arm"]} for run in data["runs"])
    rows = ([*map(run.get, columns), *map(run["metrics"].get, metrics)] for run in named)
    meanings = [[Code(name), _RUN_COLUMNS[name]] for name in columns]
    meanings += [[Code(name), "A measure that the manifest adds"] for name in metrics]
    files = [
        csv_download("Download the runs (CSV)", "runs.csv", [*columns, *metrics], rows),
        json_download("Download all results (JSON)", "results.json", data),
    ]
    return [Downloads(files), Fold("What the runs' columns mean", [Table(["Column", "Meaning"], meanings, (0, 1))])]
