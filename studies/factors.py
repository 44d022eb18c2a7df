"""Servers as on/off factors: which of them earn their place."""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .runs import Run, grouped
from .statistics import Estimate, ratio_of_logs
from .study import Study

Vector = NDArray[np.float64]


class ServerEffect(NamedTuple):
    """The metric with the server on, over the metric with it off, other servers being equal."""

    setting: str | None
    server: str
    tasks: int
    # None where the arms never switched it apart from other servers.
    ratio: Estimate | None
    # Of the variance of the log metric within tasks.
    variance_share: float | None
    inseparable_from: list[str]


class _Task(NamedTuple):
    """One row for each set of servers, less the task's means."""

    switches: Vector
    logs: Vector


def server_effects(study: Study) -> list[ServerEffect]:
    return [effect for runs in study.by_setting().values() for effect in _in_setting(study, runs)]


def mounted(study: Study, run: Run) -> frozenset[str]:
    return frozenset(study.manifest.arm(run.arm).servers if run.servers is None else run.servers)


def _in_setting(study: Study, all_runs: list[Run]) -> list[ServerEffect]:
    runs = [run for run in all_runs if (run.value(study.metric) or 0) > 0]
    by_task = [grouped(its, lambda run: mounted(study, run)) for its in grouped(runs, lambda run: run.task).values()]
    servers = sorted({server for sets in by_task for a in sets for b in sets for server in a - b})
    if not servers:
        return []
    tasks = [_centre(study, sets, servers) for sets in by_task if len(sets) > 1]
    pooled = _Task(np.vstack([task.switches for task in tasks]), np.concatenate([task.logs for task in tasks]))
    fits = [(_blur(task.switches), np.linalg.pinv(task.switches) @ task.logs) for task in tasks]
    blur, variance = _blur(pooled.switches), float(pooled.logs @ pooled.logs)
    effects: list[ServerEffect] = []
    for column, server in enumerate(servers):
        logs = [float(fit[column]) for task_blur, fit in fits if abs(task_blur[column, column]) < 1e-8]
        tangled = [other for n, other in enumerate(servers) if n != column and abs(blur[column, n]) > 1e-8]
        without = pooled._replace(switches=np.delete(pooled.switches, column, axis=1))
        share = max(_unexplained(without) - _unexplained(pooled), 0) / variance if logs and variance > 1e-18 else None
        ratio = ratio_of_logs(logs)[0] if logs else None
        effects.append(ServerEffect(runs[0].setting, server, len(logs), ratio, share, tangled))
    return effects


def _centre(study: Study, sets: dict[frozenset[str], list[Run]], servers: list[str]) -> _Task:
    switches = np.array([[server in on for server in servers] for on in sets], dtype=np.float64)
    logs = np.array([math.log(fmean(run.value(study.metric) or 0 for run in runs)) for runs in sets.values()])
    return _Task(switches - switches.mean(axis=0), logs - logs.mean())


def _blur(switches: Vector) -> Vector:
    """Projects onto what the design cannot tell apart. A server whose row is zero can be estimated alone."""
    return np.eye(switches.shape[1]) - np.linalg.pinv(switches) @ switches


def _unexplained(task: _Task) -> float:
    residuals = task.logs - task.switches @ (np.linalg.pinv(task.switches) @ task.logs)
    return float(residuals @ residuals)
