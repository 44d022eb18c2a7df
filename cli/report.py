"""`costreplay report`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..models.changes import Changes, parse_tokens
from ..models.errors import InputError
from ..models.filters import Filters
from ..reports.page.terminal import warn
from .opening import open_reader, open_store
from .options import Source, with_options


@with_options(without=("session",))
def report(
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Where to write: .html or .md. Default: usage.html, session.html or study.html.",
        ),
    ] = None,
    study: Annotated[
        Path | None,
        typer.Argument(metavar="[STUDY]", help="Report on this study instead: its manifest, or a folder of results."),
    ] = None,
    session: Annotated[
        str | None,
        typer.Option("--session", metavar="ID", help="Report on one session. The start of its id is enough."),
    ] = None,
    compact_at: Annotated[
        str | None, typer.Option(metavar="SIZE", help="With --session: also draw it as if compacted at this size.")
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Remove prompts, commands, paths and names, for sharing.")
    ] = False,
    filters: Filters,
    source: Source,
) -> None:
    """Write a report on all usage, one session or a study.

    \b
    Examples:
      costreplay report
      costreplay report --since 2026-12-01 --redact -o december.md
      costreplay report --session 3ee1ca7a -o session.html
      costreplay report study.toml -o study.html
      costreplay report jobs -o study.html
    """
    from ..reports.page import painter
    from ..reports.page.files import check_report

    if study and study.suffix.lower() in (".html", ".md"):
        raise InputError(f"{study} is no study; to write the report there, put -o before it")
    if study and (filters.flags or filters.zone.rules or session is not None):
        raise InputError("a study's manifest chooses its runs; leave out --session, --timezone and the filters")
    if session is not None and filters.flags:
        raise InputError(f"--session reports on a whole session; leave out {filters.flags}")
    if compact_at is not None and session is None:
        raise InputError("--compact-at draws one session, so give --session too; `costreplay whatif` replays them all")
    changes = None if compact_at is None else Changes(compact_at=parse_tokens(compact_at, "--compact-at"))
    output = output or Path("study.html" if study else "usage.html" if session is None else "session.html")
    check_report(output, "study" if study else "usage")
    if output.suffix.lower() == ".html":
        painter.start()
    if study:
        _write_study(study, source, output, redact)
    elif session is not None:
        _write_session(session, changes, filters, source, output, redact)
    else:
        _write_usage(filters, source, output, redact)
    warn(f"Wrote {output}")


def _write_usage(filters: Filters, source: Source, output: Path, redact: bool) -> None:
    from ..analysis.overview import SUBJECTS, overview
    from ..reports.page.files import write_report
    from ..reports.usage.page import usage_page
    from .usage import explain_if_empty

    with open_reader(source, *SUBJECTS, names_files=not filters.project) as reader:
        found = overview(reader, filters)
        explain_if_empty(reader, filters, found.bill)
    write_report(output, "usage", found, usage_page, redact=redact)


def _write_session(
    typed: str, changes: Changes | None, filters: Filters, source: Source, output: Path, redact: bool
) -> None:
    from ..analysis.session import SUBJECTS, session
    from ..reports.page.files import write_report
    from ..reports.session.page import session_page

    with open_reader(source, *SUBJECTS, names_files=False) as reader:
        found = session(reader, typed, filters.zone, changes)
    write_report(output, "usage", found, session_page, redact=redact)


def _write_study(manifest: Path, source: Source, output: Path, redact: bool) -> None:
    from ..reports.page.files import write_report
    from ..reports.study.page import study_page
    from ..studies.loading import load_study
    from ..studies.results import analyse

    with open_store(source.store, only_asks=True) as writer:
        results = analyse(load_study(writer, manifest))
    write_report(output, "study", results, partial(study_page, suffix=output.suffix.lower()), redact=redact)
