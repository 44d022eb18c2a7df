"""Chooses what `study init` drafts from: a harness's results, Claude Code's sessions, or else a table."""

from pathlib import Path

from ..models.errors import CostreplayError, InputError
from ..models.filters import Filters
from ..store.writer import Writer
from .drafting.control import control_by_name
from .drafting.draft import Draft
from .drafting.folders import Results
from .drafting.sessions import draft_study
from .loading import fill_study, results_study, without_source_key
from .sources.folders import harness_manifest, is_results, name_what_it_lacks, table_arms, table_manifest
from .sources.reading import folder_of


def draft_from(writer: Writer, paths: list[Path] | None, filters: Filters, branches: list[str]) -> Draft | Results:
    """Filters and branches choose among sessions, so with them the paths are never taken for results."""
    if not paths or len(paths) > 1 or filters.flags or branches or not is_results(paths[0]):
        return draft_study(writer, paths, filters, branches)
    path = paths[0].resolve()
    if manifest := harness_manifest(path, writer.folder.path):
        fill_study(writer, study := results_study(path, manifest))
        return Results(study)
    try:
        return draft_study(writer, paths, filters, branches)
    except CostreplayError:
        if not (manifest := table_manifest(path)):
            name_what_it_lacks(path)
            raise
    study = results_study(path, manifest)
    try:
        fill_study(writer, study)
    except InputError as error:
        # A question about a table's columns can only be answered in the manifest.
        if (arms := table_arms(manifest, folder_of(path)))[1:]:
            study.manifest = manifest.model_copy(update={"control": control_by_name(arms)[0]})
        return Results(study, without_source_key(error, path))
    return Results(study)
