"""The methodology report. A section appears only when the study has the data for it."""

from ...models.formats import counted
from ...studies.results import Results
from ..page.blocks import Block, Items, Page, Quotation, Section
from .answers import first_frame
from .behaviour import failure_blocks, pacing_blocks, tool_blocks
from .disclosure import cohort_blocks, discarded_blocks, provenance_blocks
from .downloads import download_blocks
from .findings import finding_blocks
from .limits import limit_blocks
from .methodology import methodology
from .other_headlines import key_figures
from .paired import paired_blocks
from .rules import rule_blocks
from .runner_facts import runner_blocks
from .scaling import scaling_blocks
from .servers import factor_blocks, retrieval_blocks, selection_blocks
from .tasks import task_blocks
from .verdicts import verdict_blocks
from .wording import Voice


def study_page(results: Results, is_redacted: bool, suffix: str = ".html") -> Page:
    """`suffix` is for the command that reproduces the report; its name is left out so that the bytes stay the same."""
    voice, study, notes = Voice(results), results.study, results.study.manifest.notes
    frame, paragraph = first_frame(voice), methodology(voice)
    downloads = download_blocks(voice) if suffix == ".html" else []
    sections = [
        ("What is the verdict?", "Verdict", notes.verdict, verdict_blocks(voice) + downloads),
        ("What could change it?", "Audit", notes.caveats, finding_blocks(voice)),
        ("What can I copy into a post?", "Methodology", None, [Quotation(paragraph)] if paragraph else []),
        ("How did each task come out?", "Tasks", notes.results, task_blocks(voice) + _declared_notes(voice)),
        ("How did the subagents do, side by side?", "Side by side", None, paired_blocks(voice)),
        ("Was the right server ranked first?", "Ranking", None, retrieval_blocks(voice)),
        ("Was the right server called?", "Selection", None, selection_blocks(voice)),
        ("Which servers make a difference?", "Servers", None, factor_blocks(voice)),
        ("How does it grow with size?", "Scaling", None, scaling_blocks(voice)),
        ("Which tools did each arm use?", "Tools", notes.tools, tool_blocks(voice)),
        ("Which rules did the author add?", "Rules", None, rule_blocks(voice)),
        ("How were the runs made?", "Runner", None, runner_blocks(voice)),
        ("When did the runs take place, and was the cache warm?", "Timing", notes.pacing, pacing_blocks(voice)),
        ("Where did each arm go wrong?", "Failures", notes.failures, failure_blocks(voice)),
        ("Which versions and settings were used?", "Versions", notes.cohort, cohort_blocks(voice)),
        ("What was discarded?", "Discarded", notes.discarded, discarded_blocks(voice)),
        ("What are the limits of this study?", "Limits", notes.limits, limit_blocks(voice)),
        ("What was this report made from?", "Inputs", notes.method, provenance_blocks(voice, suffix, is_redacted)),
    ]
    kept = study.kept
    sizes = [
        counted(len({run.arm for run in kept}), "arm"),
        voice.extent,
        counted(len(kept), "run"),
    ]
    return Page(
        title=voice.heading,
        subtitle=", ".join(sizes),
        headline=frame.headline,
        answers=frame.answers,
        caveat=frame.caveat,
        figures=key_figures(voice),
        sections=[
            Section(
                question,
                [*([Quotation(note, "The author")] if note else []), *blocks],
                short.lower().replace(" ", "-"),
                short,
            )
            for question, short, note, blocks in sections
            if blocks or note
        ],
    )


def _declared_notes(voice: Voice) -> list[Block]:
    manifest = voice.study.manifest
    notes = [f"{voice.label(name)}: {arm.note}" for name, arm in manifest.arms.items() if arm.note]
    notes += [f"{name}: {task.note}" for name, task in manifest.tasks.items() if task.note]
    return [Items(notes)] if notes else []
