"""Runs every check on a study."""

from dataclasses import replace
from typing import NamedTuple

from .checks import evidence, outcomes, pacing, sameness, subagents, treatment
from .checks.framework import SEVERITIES, Check, Fault, LacksDataError, Scope
from .comparison import Comparison
from .runs import grouped
from .study import Study

# A check is found by being in one of these modules.
CHECKS = [
    member
    for module in (pacing, treatment, sameness, outcomes, evidence, subagents)
    for member in vars(module).values()
    if isinstance(member, Check)
]


class Finding(NamedTuple):
    check: Check
    fault: Fault


class Audit(NamedTuple):
    # Gravest first.
    findings: list[Finding]
    passed: list[Check]
    # Why, by the name of the check.
    skipped: dict[str, str]

    @property
    def is_blocked(self) -> bool:
        return any(finding.fault.severity == "blocking" for finding in self.findings)


def audit(study: Study, comparisons: list[Comparison]) -> Audit:
    scopes = {
        setting: Scope(study, runs, [comparison for comparison in comparisons if comparison.setting == setting])
        for setting, runs in grouped(study.runs, lambda run: run.setting).items()
    }
    result = Audit([], [], {})
    for check in CHECKS:
        cells: dict[tuple[str | None, str | None], list[tuple[str | None, Fault]]] = {}
        lacks: list[str] = []
        for setting, scope in scopes.items():
            try:
                for fault in list(check.find(scope)):
                    cells.setdefault((fault.arm, fault.task), []).append((setting if len(scopes) > 1 else None, fault))
            except LacksDataError as lack:
                lacks.append(str(lack))
        result.findings.extend(Finding(check, _merged(study, faults)) for faults in cells.values())
        if len(lacks) == len(scopes):
            result.skipped[check.name] = lacks[0]
        elif not cells:
            result.passed.append(check)
    result.findings.sort(key=lambda finding: SEVERITIES.index(finding.fault.severity))
    return result


def _merged(study: Study, found: list[tuple[str | None, Fault]]) -> Fault:
    """One fault for a check, arm and task, though several settings or comparisons may have it."""
    faults = [fault for _, fault in found]
    first = faults[0]
    concerned = [run for run in study.runs if run.arm == first.arm and first.task in (None, run.task)]
    # What is already set aside cannot mislead a comparison.
    is_set_aside = bool(concerned) and all(run.discarded for run in concerned)
    # Within a setting, two faults of one arm and task are two views of one thing, so they are not added up.
    largest = {setting: max((f for s, f in found if s == setting), key=lambda f: f.count) for setting, _ in found}
    sizes = [fault.usd for fault in largest.values() if fault.usd is not None]
    return replace(
        first,
        severity="note" if is_set_aside else min((fault.severity for fault in faults), key=SEVERITIES.index),
        count=sum(fault.count for fault in largest.values()),
        message=" ".join(
            dict.fromkeys(f"In “{setting}”: {f.message}" if setting else f.message for setting, f in found)
        ),
        usd=sum(sizes) if sizes else None,
        detail=" ".join(dict.fromkeys(fault.detail for fault in faults if fault.detail)),
        examples=tuple(dict.fromkeys(example for fault in faults for example in fault.examples)),
    )
