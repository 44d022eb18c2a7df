"""Writes the manifest that a folder of results is read with."""

from pathlib import Path
from typing import NamedTuple

from ..sources.reading import folder_of
from ..study import Study
from .manifest import comment, quoted, source_path


class Results(NamedTuple):
    study: Study
    # What its author must settle before the manifest can be used.
    question: str | None = None


def folder_text(found: Results, folder: Path | None) -> str:
    """`folder` is where the manifest will lie, if that is known."""
    manifest, results = found.study.manifest, folder_of(found.study.path)
    state = "says what it still needs" if found.question else "reads it as it stands"
    lines = [comment(f"Drafted by `costreplay study init`. `costreplay compare` {state}.")]
    if manifest.title:
        lines.append(f"title = {quoted(manifest.title)}")
    if manifest.control:
        lines += [comment("The arm that the others are compared with. It is a guess: check it.")]
        lines += [f"control = {quoted(manifest.control)}"]
    if manifest.contrasts:
        pairs = ", ".join(f"[{quoted(arm)}, {quoted(against)}]" for arm, against in manifest.contrasts)
        lines.append(f"contrasts = [{pairs}]")
    if "metric" in manifest.model_fields_set:
        lines.append(f"metric = {quoted(manifest.metric)}")
    for source in manifest.sources:
        path = source_path((results / (source.path or "")).resolve(), folder)
        keys = {"kind": source.kind, "path": path, "setting": source.setting, "arm": source.arm}
        lines += ["", "[[sources]]", *(f"{key} = {quoted(value)}" for key, value in keys.items() if value)]
        if columns := [f"{ours} = {quoted(theirs)}" for ours, theirs in source.columns if theirs]:
            lines.append(f"columns = {{ {', '.join(columns)} }}")
    lines += [
        "",
        comment('[arms.NAME] may add: label = "...". [arms.NAME] and [tasks.NAME] may add: discarded = "why".'),
    ]
    return "\n".join(lines) + "\n"
