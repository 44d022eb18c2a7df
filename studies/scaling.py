"""How metrics grow with a size, and where one arm overtakes another."""

from itertools import combinations, pairwise
from statistics import median
from typing import NamedTuple

from .runs import grouped
from .study import Study


class Point(NamedTuple):
    setting: str | None
    arm: str
    metric: str
    size: float
    runs: int
    median: float
    low: float
    high: float


class Crossing(NamedTuple):
    """`lower_before` is the lower at `from_size` and the higher at `to_size`. `size` is a straight-line estimate."""

    setting: str | None
    metric: str
    lower_before: str
    lower_after: str
    from_size: float
    to_size: float
    size: float


def scaling_points(study: Study) -> list[Point]:
    sized = [run for run in study.kept if run.size is not None]
    metrics = dict.fromkeys([study.metric, *(metric for run in sized for metric in run.metrics)])
    return [
        Point(setting, arm, metric, size or 0, len(values), median(values), min(values), max(values))
        for metric in metrics
        for (setting, arm), runs in grouped(sized, lambda run: (run.setting, run.arm)).items()
        for size, its in sorted(grouped(runs, lambda run: run.size).items(), key=lambda entry: entry[0] or 0)
        if (values := [value for run in its if (value := run.value(metric)) is not None])
    ]


def crossings(points: list[Point]) -> list[Crossing]:
    curves: dict[tuple[str | None, str], dict[str, dict[float, float]]] = {}
    for point in points:
        curves.setdefault((point.setting, point.metric), {}).setdefault(point.arm, {})[point.size] = point.median
    found: list[Crossing] = []
    for (setting, metric), by_arm in curves.items():
        for first, second in combinations(by_arm, 2):
            sizes = sorted(by_arm[first].keys() & by_arm[second].keys())
            leads = [(size, lead) for size in sizes if (lead := by_arm[first][size] - by_arm[second][size])]
            for (small, before), (large, after) in pairwise(leads):
                if (before < 0) != (after < 0):
                    ties = [size for size in sizes if small < size < large]
                    size = ties[0] if ties else small + (large - small) * before / (before - after)
                    arms = (first, second) if before < 0 else (second, first)
                    found.append(Crossing(setting, metric, *arms, small, large, size))
    return found
