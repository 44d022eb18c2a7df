"""`costreplay compare`."""

from pathlib import Path
from typing import Annotated

import typer

from ..reports.page.data_files import print_json
from ..reports.page.terminal import warn
from .opening import open_store
from .options import JsonOption, StoreOption


def compare(
    manifest: Annotated[
        Path, typer.Argument(metavar="STUDY", help="A study's manifest, or a folder or file of results.")
    ],
    as_json: JsonOption = False,
    details: Annotated[
        bool, typer.Option("--details", help="Add every comparison, the audit with its fixes, and the method.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if the audit finds a blocking fault.")] = False,
    store: StoreOption = None,
) -> None:
    """Give a study's verdict: which arm costs less, and whether to believe it.

    The results of Harbor, skill-creator, promptfoo and Inspect, and plain tables, need no manifest.

    \b
    Examples:
      costreplay study init -o study.toml
      costreplay compare study.toml
      costreplay compare jobs
    """
    from ..reports.page.privacy import shield
    from ..reports.study.data import study_data
    from ..reports.study.terminal import print_comparison
    from ..reports.study.wording import Voice
    from ..studies.loading import load_study
    from ..studies.results import analyse

    with open_store(store, only_asks=True) as writer:
        voice = Voice(shield(analyse(load_study(writer, manifest))))
    if as_json:
        print_json(study_data(voice))
    else:
        print_comparison(voice, details)
    if strict and voice.results.audit.is_blocked:
        blocking = (check.name for check, fault, _ in voice.results.audit.findings if fault.severity == "blocking")
        warn(f"blocking faults: {', '.join(dict.fromkeys(blocking))}")
        raise typer.Exit(1)
