"""`costreplay report`."""

from pathlib import Path
from typing import Annotated

import typer

from ..models.errors import InputError
from ..reports.terminal import warn
from .filters import BranchOption, LabelOption, ProjectOption, SinceOption, TimezoneOption, UntilOption, parse_filters
from .host import open_store
from .options import NoRefreshOption, StoreOption


def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write: .html or .md.")],
    study: Annotated[
        Path | None, typer.Argument(metavar="[STUDY.toml]", help="Write this study's methodology report instead.")
    ] = None,
    session: Annotated[
        str | None, typer.Option("--session", metavar="ID", help="Draw one session. The start of its id is enough.")
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Remove prompts, commands, paths and names, for sharing.")
    ] = False,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
) -> None:
    """Write a report on all usage, one session or a study.

    \b
    Examples:
      costreplay report -o usage.html
      costreplay report --since 2026-12-01 --redact -o december.md
      costreplay report --session 3ee1ca7a -o session.html
      costreplay report study.toml -o study.html
    """
    from ..reports.page_files import check_output, write_page

    filters = parse_filters(since, until, timezone, project, branch, label)
    if study and (filters.flags or timezone is not None or session is not None):
        raise InputError("a study's manifest chooses its runs; leave out --session, --timezone and the filters")
    if session is not None and filters.flags:
        raise InputError(f"--session draws a whole session; leave out {filters.flags}")
    check_output(output)

    with open_store(store, refresh=not (no_refresh or study)) as ledger:
        if study:
            from ..reports.study.page import study_page

            page = study_page(ledger, study, redact=redact, suffix=output.suffix.lower())
        elif session is not None:
            from ..reports.session_page import session_page

            page = session_page(ledger, session, zone=filters.zone, redact=redact)
        else:
            from ..reports.usage_page import usage_page

            page = usage_page(ledger, filters, redact=redact)
    write_page(page, output)
    warn(f"Wrote {output}")
