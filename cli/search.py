"""`costreplay search`."""

from typing import Annotated

import typer

from ..models.filters import Filters
from ..reports.page.terminal import warn
from .opening import chosen_store, open_reader
from .options import JsonOption, Source, with_options

_USUAL_LIMIT = 20


@with_options()
def search(
    *,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Plain text, not a pattern. Case does not matter.")],
    has_output: Annotated[bool, typer.Option("--tool-output", help="Search what tools returned too.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=10**9, help=f"The newest N; 0 for all. Default: {_USUAL_LIMIT}, and all in JSON."
        ),
    ] = None,
    filters: Filters,
    as_json: JsonOption = False,
    source: Source,
) -> None:
    """Find a text in prompts, commands and answers.

    \b
    Examples:
      costreplay search "rate limit"
      costreplay search ECONNRESET --tool-output --since 7d --json
    """
    from ..analysis.search import SUBJECTS
    from ..analysis.search import search as find
    from ..reports.page.data_files import print_json
    from ..reports.page.privacy import shield
    from ..reports.search import damage, print_hits, search_data
    from ..store.archive.pieces import Archive
    from ..store.folder import StoreFolder

    text = text.encode(errors="replace").decode()
    most = _USUAL_LIMIT if limit is None and not as_json else limit or None
    with open_reader(source, "spend", *SUBJECTS, names_files=not filters.project) as reader:
        archive = Archive(StoreFolder(chosen_store(source.store)).archive)
        found = shield(find(reader, archive, filters.selection, text, has_output=has_output, most=most))
    if as_json:
        print_json(search_data(found, text))
    else:
        print_hits(found, text, has_output, filters.zone)
    if found.damaged_pieces:
        warn(f"warning: {damage(found)}")
