"""The effect on the bill, the quality of the work, and the conclusion that joins them."""

import json
import math

import pytest
from builders import costreplay
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from study_builders import TABLE, TASKS, one, results, write_table

from costreplay.benchmarks.intervals import DESIGNS, simulate
from costreplay.studies.statistics import effects, estimates
from costreplay.studies.statistics.effects import LIKE, THESE

pytestmark = pytest.mark.slow

# The deciles of the noise between runs in two public benchmarks.
NOISES = [0.02, 0.06, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.55, 0.9]
CELLS = st.lists(st.floats(0.01, 100), min_size=2, max_size=4)
STUDIES = st.lists(st.tuples(CELLS, CELLS), min_size=5, max_size=9).map(lambda tasks: list(zip(*tasks, strict=True)))


@pytest.mark.parametrize("design", DESIGNS)
def test_equal_arms_are_seldom_called_cheaper_and_a_saving_is_often_found(design):
    scores = simulate(DESIGNS[design], 20, NOISES, 600)
    assert list(scores) == ([LIKE] if design == "1 run against 5" else [LIKE, THESE])
    for score in scores.values():
        assert score.falsely_cheaper < 0.055
        assert score.covered > 0.925
        assert score.saving_found > 0.35


@given(STUDIES, st.floats(0.1, 10))
def test_swapping_the_arms_inverts_the_ratio_and_scaling_one_only_moves_it(arms, factor):
    own, other = arms
    scaled = [[cost * factor for cost in cell] for cell in own]
    for bill in (effects.bill_on_like, effects.bill_on_these):
        test, swapped, moved = bill(own, other), bill(other, own), bill(scaled, other)
        assert (-swapped.centre, swapped.half_width) == pytest.approx((test.centre, test.half_width), abs=1e-6)
        assert (moved.centre - math.log(factor), moved.half_width) == pytest.approx(
            (test.centre, test.half_width), abs=1e-6
        )


@given(STUDIES)
def test_the_jackknife_is_the_same_as_starting_again_without_each_task(arms):
    own, other = ([sum(cell) / len(cell) for cell in arm] for arm in arms)
    logs = [math.log(sum(own[:n] + own[n + 1 :]) / sum(other[:n] + other[n + 1 :])) for n in range(len(own))]
    variance = (len(logs) - 1) / len(logs) * sum((log - sum(logs) / len(logs)) ** 2 for log in logs)
    assert effects.bill_on_like(*arms).variance == pytest.approx(variance, abs=1e-9)


def test_an_outlier_is_tested_against_the_other_tasks():
    values = [0.1, -0.2, 0.05, 0.3, 1.9, -0.1]
    others = values[:4] + values[5:]
    t = (1.9 - stats.tmean(others)) / (stats.tstd(others) * math.sqrt(1 + 1 / 5))
    assert estimates.outlier_p_values(values)[4] == pytest.approx(2 * stats.t.sf(t, 4))


def study(folder, ratio, grades, control=(1, 1, 1, 1, 1), column="passed", manifest=TABLE):
    """Twelve tasks, each run five times in each arm."""
    rows = [
        {"arm": arm, "task": task, "cost_usd": factor * (1 + task / 10) * (1 + (task + rep * step) % 5 / 100)}
        | {column: grade}
        for arm, factor, its, step in (("base", 1, control, 1), ("new", ratio, grades, 2))
        for task in range(12)
        for rep, grade in enumerate(its)
    ]
    write_table(folder, rows)
    return results(folder, manifest)


@pytest.mark.parametrize(
    ("ratio", "passes", "control", "quality", "conclusion", "blocks"),
    [
        (0.7, 5, 5, "holds", "cheaper", False),
        (0.7, 4, 4, "unknown", "cheaper", False),
        (0.7, 2, 5, "worse", "trade-off", True),
        (1, 5, 5, "holds", "no-practical-difference", False),
        (1, 2, 5, "worse", "worse", True),
        (1.4, 5, 5, "holds", "dearer", False),
        (1.4, 5, 1, "holds", "trade-off", False),
        (1.4, 2, 5, "worse", "worse", False),
    ],
)
def test_one_conclusion_joins_cost_and_quality(tmp_path, ratio, passes, control, quality, conclusion, blocks):
    found = study(tmp_path, ratio, *([rep < count for rep in range(5)] for count in (passes, control)))
    row = one(found["comparisons"])
    assert (row["quality"], row["conclusion"]) == (quality, conclusion)
    assert row["quality_difference"] == pytest.approx((passes - control) / 5)
    assert any(finding["severity"] == "blocking" for finding in found["findings"]) == blocks


@pytest.mark.parametrize(("margin", "quality"), [("", "worse"), ("quality_margin = 0.2\n", "holds")])
def test_a_score_is_judged_against_the_margin(tmp_path, margin, quality):
    found = study(tmp_path, 0.7, [0.8] * 5, [0.9] * 5, "score", margin + TABLE)
    row = one(found["comparisons"])
    assert (row["quality"], row["quality_difference"]) == (quality, pytest.approx(-0.1))


def test_each_kind_of_task_has_its_own_accuracy(tmp_path):
    rows = [
        {"arm": arm, "task": task, "kind": kind, "cost_usd": 1, "passed": arm == "base" or kind == "lookup"}
        for arm in ("base", "new")
        for task, kind in zip(TASKS, ["lookup"] * 5 + ["trace"] * 3, strict=True)
    ]
    write_table(tmp_path, rows)
    kinds = results(tmp_path, TABLE)["kinds"]
    assert [(row["kind"], row["tasks"], row["grade"], row["against_grade"]) for row in kinds] == [
        ("lookup", 5, 1, 1),
        ("trace", 3, 0, 1),
    ]


@pytest.mark.parametrize(
    ("text", "metric", "standing"),
    [("50% fewer tokens", "total_tokens", "inside"), ("Half the cost, for as many calls", "cost_usd", "outside")],
)
def test_a_claim_about_tokens_is_judged_on_tokens(tmp_path, text, metric, standing):
    rows = [
        {"arm": arm, "task": task, "cost_usd": 1, "input_tokens": tokens + step * (-1) ** task, "output_tokens": 0}
        | {"cache_read_tokens": 0, "cache_write_tokens": 0}
        for arm, tokens, step in (("base", 1000, 0), ("new", 500, 10))
        for task in range(8)
    ]
    write_table(tmp_path, rows)
    (claim,) = results(tmp_path, f'{TABLE}[arms.new]\nclaim = {{ text = "{text}", ratio = 0.5 }}')["claims"]
    assert (claim["metric"], claim["standing"]) == (metric, standing)


def test_the_methodology_paragraph_stands_alone(tmp_path):
    paragraph = study(tmp_path, 0.7, [1] * 5)["methodology"]
    assert "\n" not in paragraph
    assert [part for part in ("12 tasks", "120 runs", "jackknife", "costreplay") if part not in paragraph] == []


def test_a_plan_with_no_pilot_uses_typical_noise_and_says_so():
    plan = json.loads(costreplay("study", "plan", "--json").stdout)
    assert [(row["repeats"], row["tasks"], row["cost_usd"]) for row in plan["plans"]][:2] == [
        (1, 85, None),
        (3, 40, None),
    ]
    assert "typical" in costreplay("study", "plan").stdout
    assert "give a share" in costreplay("study", "plan", "--saving", "20", status=2).stderr


def test_a_plan_costs_every_arms_runs(tmp_path):
    runs = study(tmp_path, 0.7, [1] * 5)["runs"]
    plans = json.loads(costreplay("study", "plan", tmp_path / "study.toml", "--saving", "1%", "--json").stdout)["plans"]
    each = sum(run["cost_usd"] for run in runs) / 60
    assert [plan["cost_usd"] for plan in plans] == pytest.approx([each * p["tasks"] * p["repeats"] for p in plans])
    assert [plan["repeats"] for plan in plans] == [1, 3, 5]


def said(folder, rows, manifest=TABLE, status=0):
    write_table(folder, rows)
    (folder / "study.toml").write_text(manifest)
    return " ".join(costreplay("compare", folder, "--strict", status=status).stdout.split())


def test_the_runs_that_survive_a_crash_do_not_speak_for_the_arm(tmp_path):
    rows = [
        {"arm": arm, "task": task}
        | ({"cost_usd": None, "passed": None} if is_lost else {"cost_usd": cost, "passed": True})
        for arm, cost in (("base", 1), ("new", 0.7))
        for task in range(20)
        for is_lost in [arm == "new"] * 2 + [False] * 4
    ]
    text = said(tmp_path, rows, status=1)
    assert "The runs cannot tell. “new” passed 80 of 80 runs" in text
    assert "Another 33% of its runs have no grade" in text
    assert "40 of 120 runs of “new” have no known cost_usd" in text


def test_unequal_repeats_are_quoted_by_task_and_a_score_is_no_success(tmp_path):
    cells = {
        ("base", "easy"): [1] * 2,
        ("base", "hard"): [1, 0] * 10,
        ("new", "easy"): [1] * 20,
        ("new", "hard"): [0] * 2,
    }
    rows = [{"arm": a, "task": t, "cost_usd": 1, "passed": bool(p)} for (a, t), its in cells.items() for p in its]
    assert "passed 50% of a task's runs on average, against 75%" in said(tmp_path, rows, status=1)
    assert one(study(tmp_path, 1, [0.8] * 5, [0.9] * 5, "score")["comparisons"])["per_success"] is None


@pytest.mark.parametrize(("arm", "status"), [("haiku", 0), ("claude-haiku-4-5", 0), ("indexed", 1)])
def test_an_arm_that_is_named_after_its_model_may_differ_in_it(tmp_path, arm, status):
    models = {"base": "claude-sonnet-4-6", arm: "claude-haiku-4-5"}
    rows = [{"arm": a, "task": task, "model": model, "cost_usd": 1} for a, model in models.items() for task in TASKS]
    assert ("cohort-mismatch" in said(tmp_path, rows, status=status)) == bool(status)


def test_a_free_arm_and_an_arm_in_many_settings_are_told_as_they_are(tmp_path):
    rows = [{"arm": arm, "task": task, "cost_usd": cost} for arm, cost in (("base", 2), ("free", 0)) for task in TASKS]
    assert "for free and $16.00 for base" in said(tmp_path, rows)
    rows = [
        {"setting": setting, "arm": arm, "task": task, "cost_usd": cost}
        for setting, ratio in (("a", 0.8), ("b", 1.5), ("c", 1.5), ("d", 1.5))
        for arm, cost in (("base", 1), ("x", ratio))
        for task in TASKS
    ]
    assert "x cost more than base in 3 settings" in said(tmp_path, rows)
