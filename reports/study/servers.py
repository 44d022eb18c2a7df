"""The sections on choosing servers: live selection, retrieval, and servers as on/off factors."""

from collections import Counter

from ...models.formats import counted, listed, percent, times
from ...studies.statistics.factors import ServerEffect, mounted
from ...studies.statistics.selection import Retrieval
from ..page.blocks import INDENT, Block, Fold, Items, Paragraph, Table, Text
from .wording import Voice, p_value, rate_span, span

# With fewer, not even a clean sweep passes an exact two-sided test.
_FEWEST_TASKS = 6
_MISSES = {"misroute": "only wrong servers", "abstention": "no server"}


def selection_blocks(voice: Voice) -> list[Block]:
    selection = voice.results.selection
    if not selection:
        return []
    settings = {row.setting for row in selection}
    rows: list[list[Text]] = [
        [
            [voice.swatch(row.arm), _where(voice, settings, row.setting)],
            f"{row.hits}/{row.runs}",
            percent(row.rate.value, 1),
            rate_span(row.rate),
            percent(row.chance, 1),
            str(row.misroutes),
            str(row.abstentions),
        ]
        for row in selection
    ]
    footnote = (
        "Runs are counted by the servers that they called. A right one is one that the task needs. “By chance” "
        "is the rate for one server picked at random. The range is a 95% interval."
    )
    calls = [
        f"{voice.label(row.arm)}: {row.misrouted_calls} of {counted(row.calls, 'call')} went to a wrong server."
        for row in selection
    ]
    blocks: list[Block] = [
        Table(
            ["Arm", "Right server", "Rate", "Range", "By chance", "Only wrong ones", "No server"],
            rows,
            footnote=footnote,
        ),
        Items(calls),
    ]
    misses = [miss for row in selection for miss in row.missed]
    if lines := [f"{voice.label(run.arm)} on {run.task}: {_MISSES[kind]}" for run, kind in misses]:
        blocks.append(Fold(f"{counted(len(lines), 'run')} called no right server", [Items(lines)]))
    return blocks


def retrieval_blocks(voice: Voice) -> list[Block]:
    retrieval = voice.results.retrieval
    if not retrieval:
        return []
    rows: list[list[Text]] = []
    settings = {row.setting for row in retrieval}
    gold_sizes = Counter(row[:2] for row in retrieval if row.gold_size is not None)
    pool_sizes = Counter(row[:2] for row in retrieval if row.pool is not None)
    for row in retrieval:
        if row.gold_size is not None and gold_sizes[row[:2]] > 1:
            rows.append(_retrieval_row(f"{INDENT}needing {row.gold_size}", row))
        elif row.pool is not None and pool_sizes[row[:2]] > 1:
            rows.append(_retrieval_row(f"{INDENT}among {row.pool}", row))
        elif row.gold_size is None and row.pool is None:
            where = _where(voice, settings, row.setting)
            rows.append(_retrieval_row([voice.swatch(row.arm), where], row))
    pools = sorted({row.pool for row in retrieval if row.pool})
    footnote = (
        "The share of tasks for which one right server, or all of them, came that high in the ranking (any@k and "
        "all@k). “By chance” is for the first place"
    )
    footnote += f", among {pools[0]} servers." if len(pools) == 1 else "."
    remarks = [
        f"On the same {counted(duel.tasks, 'task')}, only {voice.label(duel.arm)} put a right server first on "
        f"{duel.wins}, and only {voice.label(duel.against)} on {duel.losses}. Equal arms would differ this much "
        f"{percent(duel.p, 1)} of the time (exact p = {p_value(duel.p)})."
        for duel in voice.results.duels
    ]
    remarks += [
        f"{voice.label(row.arm)} gave {counted(row.empty_rankings, 'empty ranking')}; each counts as a miss."
        for row in retrieval
        if row.empty_rankings and row.gold_size is None and row.pool is None
    ]
    headers = ["Arm", "Tasks", "First", "By chance", "Top 3", "Top 5", "All, top 3", "All, top 5", "All, top 10"]
    return [Table(headers, rows, footnote=footnote), *([Items(remarks)] if remarks else [])]


def earning_servers(voice: Voice) -> str | None:
    """Where no arm combines servers, this would only repeat the comparisons."""
    effects = voice.results.servers
    if not effects or all(len(mounted(voice.study, run)) < 2 for run in voice.study.kept):
        return None
    earning = [
        f"{effect.server}{voice.within(effect.setting)} ({times(effect.ratio.value)}×)"
        for effect in effects
        if effect.ratio and _reading(effect) == "lowers it"
    ]
    if not earning:
        return f"No server by itself is shown to lower the {voice.noun}."
    return f"Of the servers, {listed(earning, 4)} {'lowers' if len(earning) == 1 else 'lower'} the {voice.noun}."


def factor_blocks(voice: Voice) -> list[Block]:
    effects, summary = voice.results.servers, earning_servers(voice)
    if summary is None:
        return []
    rows: list[list[Text]] = []
    for effect in effects:
        name = f"{effect.server}{voice.within(effect.setting)}"
        if effect.ratio is None:
            others = listed(effect.inseparable_from, 3)
            rows.append(
                [name, "", "", "", f"cannot be told from {others}" if others else "cannot be told apart in any task"]
            )
            continue
        rows.append(
            [name, times(effect.ratio.value), span(effect.ratio), percent(effect.variance_share), _reading(effect)]
        )
    footnote = (
        f"The ratio is the {voice.noun} with a server on, divided by that with it off, other servers being equal. "
        "“Explains” is its share of the differences between a task's runs (of the variance of the log). The ranges are "
        "95% intervals across tasks, and do not allow for the number of servers."
    )
    table = Table(["Server", "Ratio, on to off", "Range", "Explains", "Conclusion"], rows, (0, 4), footnote=footnote)
    return [Paragraph(summary), table]


def _reading(effect: ServerEffect) -> str:
    if effect.tasks < _FEWEST_TASKS:
        return "too few tasks"
    if not (effect.ratio and effect.ratio.excludes(1)):
        return "no effect shown"
    return "lowers it" if effect.ratio.value < 1 else "raises it"


def _retrieval_row(name: Text, row: Retrieval) -> list[Text]:
    def rate(hits: float) -> str:
        return percent(hits / row.tasks, 1)

    all_at_5 = f"{rate(row.all_hits[5])} ({row.all_hits[5]:g})"
    rates = [rate(row.any_hits[3]), rate(row.any_hits[5]), rate(row.all_hits[3]), all_at_5, rate(row.all_hits[10])]
    return [name, str(row.tasks), f"{rate(row.any_hits[1])} ({row.any_hits[1]:g})", percent(row.chance, 2), *rates]


def _where(voice: Voice, settings: set[str | None], setting: str | None) -> str:
    return voice.within(setting) if len(settings) > 1 else ""
