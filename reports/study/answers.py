"""The first frame, which is what gets quoted. Its four answers are all about one comparison, but for the last."""

from typing import NamedTuple

from ...models.formats import counted, listed, percent
from ...studies.checks.audit import Finding
from ...studies.statistics.comparison import Comparison
from ...studies.statistics.effects import FEWEST_TASKS, LIKE, THESE
from ...studies.statistics.quality import Quality
from ..page.blocks import Answer, Link, Span, Text
from .findings import by_check
from .other_headlines import description, other_results
from .verdicts import claim_sentence, shown_comparisons
from .wording import (
    BASES,
    SCOPES,
    Voice,
    grades,
    is_money,
    omissions,
    points_span,
    relative,
    relative_span,
    undone_by_holm,
)

_ORDER = ("cheaper", "trade-off", "no-practical-difference", "not-established", "dearer", "worse", "too-few-tasks")
_MOST_NAMED = 4
_LEAST_CHANGE = 0.01


class Frame(NamedTuple):
    headline: str
    answers: list[Answer]
    caveat: str


def first_frame(voice: Voice) -> Frame:
    ranked, others = ranked_comparisons(voice), other_results(voice)
    publishing = [_fit_to_publish(voice, next(iter(ranked), None))] if voice.study.kept else []
    if not ranked:
        return Frame(" ".join(others or description(voice)), publishing, " ".join(_doubts(voice, None)))
    lead = ranked[0]
    answers = [
        *([_how_sure(voice, lead)] if lead.pairs else []),
        _as_good(voice, ranked),
        *publishing,
    ]
    claims = [claim for claim in voice.results.claims if (claim.setting, claim.arm) == (lead.setting, lead.arm)]
    notes = [*(claim_sentence(voice, claim) for claim in claims), *others, *_doubts(voice, lead)]
    return Frame(_which_takes_less(voice, ranked), answers, " ".join(notes))


def ranked_comparisons(voice: Voice) -> list[Comparison]:
    """Those with the control, or else all, with the most favourable first."""
    main = shown_comparisons(voice)
    chosen = [comparison for comparison in main if comparison.against == voice.study.control] or main
    most = max((comparison.tasks for comparison in chosen), default=0)
    return sorted(
        chosen,
        key=lambda c: (
            not c.pairs,
            _ORDER.index("dearer" if c.label == "dearer" else c.conclusion),
            2 * c.tasks < most,
            c.total_ratio or -(c.quality.difference if c.quality else 0),
        ),
    )


def _which_takes_less(voice: Voice, ranked: list[Comparison]) -> str:
    lead = ranked[0]
    arm, against = f"{voice.label(lead.arm)}{voice.within(lead.setting)}", voice.label(lead.against)
    if lead.pairs and min(lead.totals) <= 0:
        own, other = map(voice.amount, lead.totals)
        return f"The {voice.noun} was {own} for {arm} and {other} for {against}, for one run of each task."
    if lead.total_ratio is None:
        if lead.quality is None:
            return f"No task has a known {voice.noun} in both {arm} and {against}, so they cannot be compared."
        return f"No task has a known {voice.noun} in both arms, so only the work of {arm} and {against} is compared."
    less = "clearly cost less" if is_money(lead.metric) else f"was clearly lower in {voice.noun}"
    terms = " for one run of each task" * any(len(pair.own) + len(pair.others) > 2 for pair in lead.pairs)
    totals = f"({voice.amount(lead.totals[0])} against {voice.amount(lead.totals[1])}{terms})"
    took = f"{voice.takes(lead)} {totals}"
    chance = ", which may be chance" * (abs(lead.total_ratio - 1) >= 0.0005)
    if lead.label == "cheaper":
        sentence = f"{arm} {took}{', but its work was worse: a trade-off' if lead.is_worse else ''}."
    elif lead.is_worse and lead.label == "same":
        sentence = (
            f"{arm} is worse than {against}: about the same {voice.noun} {totals}, for work that was not as good."
        )
    elif lead.is_worse:
        sentence = f"{arm} is worse: it {took}, and its work was not as good."
    elif lead.label == "dearer":
        sentence = f"{arm} {took}{', but its work was better' if lead.conclusion == 'trade-off' else ''}."
    elif lead.label == "same":
        better = ", and its work was better" if lead.quality and lead.quality.is_better_in(lead.quality.scope) else ""
        sentence = f"There is no practical difference in {voice.noun}: {arm} {took}{better}."
    elif len(ranked) == 1:
        sentence = f"Neither arm {less}. Here {arm} {took}{chance}."
    else:
        sentence = f"No arm {less}. The best alternative, {arm}, {took}{chance}."
    return " ".join([sentence, *_the_rest(voice, lead, [c for c in ranked[1:] if c.against == lead.against])])


def _the_rest(voice: Voice, lead: Comparison, rest: list[Comparison]) -> list[str]:
    sentences: list[str] = []
    for label, sides in (("cheaper", ("less", "lower")), ("dearer", ("more", "higher"))):
        if chosen := [comparison for comparison in rest if comparison.label == label]:
            names = [f"{voice.label(c.arm)}{voice.within(c.setting)}{_shortfall(c)}" for c in chosen]
            verb = f"cost {sides[0]}" if is_money(chosen[0].metric) else f"came out {sides[1]}"
            arms, settings = (dict.fromkeys(its) for its in zip(*((c.arm, c.setting) for c in chosen), strict=True))
            many = (
                voice.label(chosen[0].arm)
                if len(arms) == 1
                else counted(len(arms), "arm" if len(settings) > 1 else "other arm")
            )
            where = f" in {counted(len(settings), 'setting')}" if len(names) > 2 and len(settings) > 1 else ""
            sentences.append(
                f"{listed(names) if len(names) <= 2 else many} {verb} than {voice.label(chosen[0].against)}{where}."
            )
    if few := [
        f"{voice.label(c.arm)}{voice.within(c.setting)}" for c in rest if c.pairs and not c.tests and lead.tests
    ]:
        sentences.append(f"There are too few tasks to judge {listed(few, 2)}.")
    return sentences


def _shortfall(comparison: Comparison) -> str:
    if (quality := comparison.quality) is None or quality.label == "holds" or quality.difference >= 0:
        return ""
    return (
        " (with worse work)" if comparison.is_worse else f" (which {'scored' if quality.is_scored else 'passed'} less)"
    )


def _how_sure(voice: Voice, lead: Comparison) -> Answer:
    question, arm = "How sure is that?", f"{voice.label(lead.arm)}{voice.within(lead.setting)}"
    unsure = f"Sure about the work, but not about the {voice.noun}." if lead.is_worse else ""
    if not lead.tests:
        need = f"There {_there_are(lead.tasks)}. Ruling out chance takes {FEWEST_TASKS} tasks, or repeats of each."
        text = f"{unsure or 'Not at all.'} {need}"
        if min(lead.totals) <= 0 or lead.tasks >= FEWEST_TASKS:
            text = f"No range can be given, as an arm's {voice.noun} is zero on all tasks or on all but one."
        return Answer(question, " ".join([text, *_upsets(voice, lead)]), severity="warning")
    verb = "costs" if is_money(lead.metric) else "is"
    these = "this task" if lead.tasks == 1 else f"these {lead.tasks:,} tasks"
    ranges = {
        scope: f"On {these if scope == THESE else 'tasks like these'}, "
        f"{arm if scope == lead.scope else 'it'} {verb} anywhere from {relative_span(test, lead.metric)}"
        for scope, test in sorted(lead.tests.items(), key=lambda entry: entry[0] != lead.scope)
    }
    is_shown = lead.label != "unknown"
    what = " that they differ little" * (lead.label == "same")
    sentences = [
        f"Sure{what}{', for these tasks only' * (lead.scope == THESE)}." if is_shown else unsure or "Not sure."
    ]
    sentences += [f"{text}{' (95% interval)' * (scope == lead.scope)}." for scope, text in ranges.items()]
    if reason := undone_by_holm(lead):
        sentences.append(f"{reason.capitalize()}.")
    upsets = _upsets(voice, lead)
    return Answer(question, " ".join(sentences + upsets), severity=None if is_shown and not upsets else "warning")


def _there_are(tasks: int) -> str:
    return "is only one task" if tasks == 1 else f"are only {tasks} tasks"


def _upsets(voice: Voice, lead: Comparison) -> list[str]:
    """A sentence, if pauses or a warm cache made the result."""
    changes = [c for c in voice.results.reorderings if (c.setting, c.arm, c.against) == lead.names]
    for metric, basis in reversed(BASES.items()) if is_money(lead.metric) else ():
        if (adjusted := voice.results.adjusted(lead, metric)) is None:
            continue
        would = f"{voice.label(lead.arm)} would cost {_change_or_same(adjusted)}"
        labels = {adjusted.label, lead.label}
        has_moved = abs((adjusted.total_ratio or 0) - (lead.total_ratio or 0)) >= _LEAST_CHANGE
        if adjusted.tests and has_moved and len(labels) > 1 and labels & {"cheaper", "dearer"}:
            how = {"unknown": "which may be chance", "same": "which is no practical difference"}
            return [f"The verdict changes {basis}: {would}, {how.get(adjusted.label, 'which is more than chance')}."]
        if any(change.lead(metric) != change.lead("cost_usd") != 0 for change in changes):
            return [f"{basis.capitalize()}, {would}."]
    return []


def _change_or_same(comparison: Comparison) -> str:
    ratio = comparison.total_ratio
    return "the same" if ratio is not None and abs(ratio - 1) < 0.0005 else relative(ratio, comparison.metric)


def _as_good(voice: Voice, ranked: list[Comparison]) -> Answer:
    question, lead = "Was the work as good?", ranked[0]
    others = [f"{voice.label(c.arm)}{voice.within(c.setting)}" for c in ranked[1:] if c.is_worse]
    more = f" {listed(others, _MOST_NAMED)} did worse work." if others else ""
    if (quality := lead.quality) is None:
        return Answer(
            question, f"Unknown. No task is graded in both arms, so one may have done less.{more}", (), "warning"
        )
    graded = f"{voice.label(lead.arm)}{voice.within(lead.setting)} {grades(quality)} for {voice.label(lead.against)}."
    if len(quality.tasks) < lead.tasks:
        graded = f"Grades cover only {len(quality.tasks):,} of the {lead.tasks:,} tasks. There, {graded}"
    if quality.ungraded >= 0.005:
        graded += f" Another {percent(quality.ungraded)} of its runs have no grade."
    if not lead.pairs and (test := quality.tests.get(quality.scope)) and quality.label != "unknown":
        graded += f" The difference is anywhere from {points_span(test)} percentage points (95% interval)."
    text = {
        "holds": f"Yes{_only_here(quality)}. {graded}",
        "worse": f"No, it was worse. {graded}",
        "unknown": f"The runs cannot tell. {graded}{_at_worst(quality, voice.label(lead.against))}",
    }[quality.label]
    if voice.study.judges or (voice.study.manifest.run and voice.study.manifest.run.judge):
        text += " The scores are model-judged."
    return Answer(question, text + more, severity={"worse": "blocking", "unknown": "warning"}.get(quality.label))  # pyright: ignore[reportArgumentType]


def _only_here(quality: Quality) -> str:
    better = ", and better" if quality.is_better_in(quality.scope) else ""
    return f"{better}{f', {SCOPES[THESE]}' if quality.label_in(LIKE) != 'holds' else ''}"


def _at_worst(quality: Quality, against: str) -> str:
    if (test := quality.tests.get(quality.scope)) is None:
        return ""
    needed, loss = " More graded runs are needed to rule out worse work", quality.ungraded - (test.difference.low or 0)
    if loss >= 0.995:
        return f"{needed}."
    most = percent(loss).removesuffix("%")
    if quality.is_scored:
        return f"{needed}: on a scale of 100, it might score up to {most} lower than {against}."
    return f"{needed}: its pass rate might be up to {most} percentage points below that of {against}."


def _fit_to_publish(voice: Voice, lead: Comparison | None) -> Answer:
    question, audit = "Is it fit to publish?", voice.results.audit
    if blocking := by_check([finding for finding in audit.findings if finding.fault.severity == "blocking"]):
        text = f"Not yet. The audit found {counted(len(blocking), 'blocking fault')}:"
        return Answer(question, text, [_fault_line(findings, "blocking") for findings in blocking], "blocking")
    if lead and not (lead.pairs or lead.quality):
        return Answer(question, "No. The arms have no task in common to be compared on.", severity="warning")
    concerned = {None, lead.arm, lead.against} if lead else {None, *voice.study.arms}
    warnings = [finding for finding in audit.findings if finding.fault.severity == "warning"]
    own = by_check([finding for finding in warnings if finding.fault.arm in concerned])
    how = _published_as(voice, lead) if lead and lead.pairs else ""
    lacking = len(audit.skipped) - len(audit.inapplicable)
    text = (
        f"Yes{how}. The audit found no blocking fault{f', though {lacking} checks lacked data' if lacking > 1 else ''}."
    )
    if not own:
        return Answer(question, text)
    lines = [_fault_line(findings, "warning") for findings in own[:2]]
    rest: list[Text] = [[Link(f"{counted(len(own) - 2, 'more warning')}.", "audit")]] if own[2:] else []
    return Answer(question, f"{text} Mention this:", lines + rest, "warning")


def _published_as(voice: Voice, lead: Comparison) -> str:
    if not lead.tests:
        return ", but only as an example, since it cannot rule out chance"
    if lead.label == "unknown":
        return ", as a study that did not settle the question"
    if lead.quality is None or lead.quality.label == "unknown":
        return f", as a comparison of {voice.noun} alone"
    return ""


def _fault_line(findings: list[Finding], severity: str) -> list[Span]:
    faults = [part for finding in findings for part in finding.parts if part.severity == severity]
    chief = max(faults, key=lambda fault: fault.usd or 0)
    more = f" ({len(faults) - 1:,} more like it.)" if faults[1:] else ""
    return [f"{chief.message}{more} ", Link("See the fix", findings[0].check.name)]


def _doubts(voice: Voice, lead: Comparison | None) -> list[str]:
    """About the figures themselves."""
    runs = [run for run in voice.study.kept if lead is None or run.arm in (lead.arm, lead.against)]
    sentences = [f"{omitted[0].upper()}{omitted[1:]}." for omitted in (omissions(lead) if lead else ())]
    if (facts := voice.study.runner) and len(voice.study.kept) < facts.planned_runs:
        sentences.append(f"Only {len(voice.study.kept):,} of the {facts.planned_runs:,} planned runs are compared.")
    if excused := sum(call.has_run and not call.run.outcome.discarded for call in voice.study.excused):
        sentences.append(f"The author's own rules excuse {counted(excused, 'call')} that would otherwise be forbidden.")
    is_recomputed = is_money(voice.study.metric) and voice.study.metric != "reported_usd"
    if is_recomputed and (unpriced := sum(bool(run.doubts.unpriced_models) for run in runs)):
        sentences.append(f"The recomputed cost of {counted(unpriced, 'run')} is unknown, as a model has no price.")
    if voice.study.metric != "reported_usd" and (short := sum(run.doubts.is_lower_bound for run in runs)):
        sentences.append(f"The transcripts of {counted(short, 'run')} lack some spend, so the true cost is higher.")
    return sentences
