"""Guesses the control of results that name none."""

import re

from ...models.manifest import Manifest
from ..runs import Run, grouped
from ..sources.folders import is_results
from ..study import Study
from .arms import guess_control

_EARLIER = re.compile(r"(?<![a-z])(old|before|previous|original)(?![a-z])", re.IGNORECASE)
_TREATED = re.compile(r"(?<![a-z])(with|new|after|on|treatment|candidate|skill|mcp)(?![a-z])", re.IGNORECASE)


def with_control(study: Study) -> Manifest:
    """A setting that lacks the control gets one of its own, as contrasts."""
    if len({run.arm for run in study.kept}) < 2:
        study.notices.append(
            "there is only one arm, so nothing is compared; in a manifest, each source can have an `arm` of its own"
        )
        return study.manifest
    control, reason = _guess(study.manifest, study.kept)
    where = "the manifest that `study init` writes" if is_results(study.path) else study.path.name
    study.notices.append(f"the control is {control}: a guess, {reason}; `control` in {where} names another")
    contrasts: list[tuple[str, str]] = []
    for setting, runs in study.by_setting().items():
        if control not in (arms := grouped(runs, lambda run: run.arm)) and len(arms) > 1:
            own, reason = _guess(study.manifest, runs)
            contrasts += [(arm, own) for arm in arms if arm != own]
            study.notices.append(f"{setting} has no {control}, so its control is {own}: a guess, {reason}")
    return study.manifest.model_copy(update={"control": control, "contrasts": tuple(dict.fromkeys(contrasts))})


def _guess(manifest: Manifest, runs: list[Run]) -> tuple[str, str]:
    # An arm that is declared with servers or a claim is a treatment.
    runs = [run for run in runs if not ((arm := manifest.arm(run.arm)).servers or arm.claim)] or runs
    if all(run.pacing.started_at for run in runs):
        runs = sorted(runs, key=lambda run: str(run.pacing.started_at))
    return control_by_name(list(dict.fromkeys(run.arm for run in runs)))


def control_by_name(arms: list[str]) -> tuple[str, str]:
    """The arm, and why."""
    control, reason = guess_control({arm: set() for arm in arms})
    if reason == "from its name":
        return control, reason
    if earlier := next(filter(_EARLIER.search, arms), None):
        return earlier, "from its name"
    negated = {f"no{arm.casefold()}" for arm in arms}
    if bare := next((arm for arm in arms if arm.casefold() in negated), None):
        return bare, "from its name"
    untreated = [arm for arm in arms if not _TREATED.search(arm)]
    if len(untreated) == 1 < len(arms):
        return untreated[0], "from the other names"
    return (untreated or arms)[0], "only because it comes first"
