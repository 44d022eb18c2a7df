"""`costreplay study plan`."""

from pathlib import Path
from typing import Annotated

import typer

from ..models.errors import InputError
from ..reports.page.data_files import print_json
from .opening import open_store
from .options import JsonOption, StoreOption


def plan(
    pilot: Annotated[
        Path | None, typer.Argument(metavar="[STUDY]", help="A small study that was run first: its manifest or folder.")
    ] = None,
    saving: Annotated[str, typer.Option(metavar="SHARE", help="The saving to prove, such as 0.2 or 20%.")] = "0.2",
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Say how many tasks and repeats would prove a saving, and what they would cost.

    \b
    Examples:
      costreplay study plan pilot.toml
      costreplay study plan --saving 10%
    """
    from ..reports.page.privacy import shield
    from ..reports.page.terminal_blocks import print_blocks
    from ..reports.study.plan import plan_blocks, plan_data
    from ..studies.loading import load_study
    from ..studies.statistics.comparison import compare_on
    from ..studies.statistics.planning import plan_study, plan_without_pilot

    share = _share(saving)
    if pilot is None:
        plans = plan_without_pilot([], share)
    else:
        with open_store(store, only_asks=True) as writer:
            study = load_study(writer, pilot)
        plans = shield(plan_study(study, compare_on(study, study.metric), share))
    if as_json:
        print_json(plan_data(plans))
    else:
        print_blocks(plan_blocks(plans))


def _share(text: str) -> float:
    try:
        share = float(text.strip().removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        share = 0
    if not 0.001 <= share < 1:
        raise InputError(f"--saving {text}: give a share from 0.001 up to 1, such as 0.2 or 20%")
    return share
