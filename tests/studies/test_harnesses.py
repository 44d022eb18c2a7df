"""Folders of results that have no manifest."""

import json
import shutil
import struct
import zipfile

import pytest
import zstandard
from builders import MODEL, Transcript, costreplay
from study_builders import load, results

from costreplay.models.errors import InputError

pytestmark = pytest.mark.slow


def write(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(document if isinstance(document, str) else json.dumps(document))


def facts(study, *names):
    return [tuple(run.metrics[n] if n in run.metrics else run.fact(n) for n in names) for run in study.runs]


def says(study, text):
    return any(text in notice for notice in study.notices)


def assert_init_agrees(folder, tmp_path):
    manifest = tmp_path / "elsewhere" / "draft.toml"
    costreplay("study", "init", folder, "-o", manifest)
    assert results(manifest) == results(folder)


@pytest.mark.parametrize("place", ["harbor", "harbor/jobs"])
def test_the_public_harbor_jobs(shared_data, tmp_path, place):
    found = results(shared_data / "harnesses" / place)
    runs = sorted(found["runs"], key=lambda run: run["arm"])
    assert [(round(run["reported_usd"], 3), run["passed"]) for run in runs] == [
        (0.613, True),
        (1.549, False),
        (1.27, False),
    ]
    # Harbor itself says 250,122.
    assert (runs[0]["input_tokens"], round(runs[0]["wall_ms"])) == (115_020, 126_526)
    assert (found["metric"], found["control"]) == ("reported_usd", runs[2]["arm"])
    assert_init_agrees(shared_data / "harnesses" / place, tmp_path)


def test_one_public_harbor_job(shared_data):
    study = load(next(shared_data.glob("harnesses/harbor/jobs/*debug_action*")))
    assert (facts(study, "reported_usd", "passed"), study.control) == ([(0.612625, True)], None)


@pytest.mark.parametrize("place", ["skill-creator", "skill-creator/iteration-1"])
def test_the_public_skill_creator_iteration(shared_data, tmp_path, place):
    runs = json.loads(costreplay("compare", shared_data / "harnesses" / place, "--json").stdout)["runs"]
    for arm, passes, usd in (("with_skill", 10, 1.556), ("without_skill", 7, 1.082)):
        own = [run for run in runs if run["arm"] == arm]
        assert (len(own), sum(run["passed"] for run in own)) == (10, passes)
        assert round(sum(run["reported_usd"] for run in own), 3) == usd
    assert_init_agrees(shared_data / "harnesses" / place, tmp_path)


def trial(job, task, name, reward=1, minute=0, agent="codex", model="gpt", used=None, **more):
    write(job / "result.json", {"id": "job", "n_total_trials": 1})
    document = {
        "id": f"{job.name}{task}{name}",
        "task_name": task,
        "trial_name": f"{task}__{name}",
        "trial_uri": f"file:///jobs/{job.name}/{task}__{name}",
        "config": {"agent": {"name": agent, "model_name": model}},
        "agent_result": used,
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "started_at": f"2026-06-09T22:{minute:02}:00Z",
    }
    write(job / f"{task}__{name}" / "result.json", document | more)
    return job / f"{task}__{name}"


def test_harbors_grades_repeats_copies_and_cached_input(tmp_path):
    used = {"n_input_tokens": 1000, "n_cache_tokens": 800, "n_output_tokens": 50, "cost_usd": None}
    trial(tmp_path / "jobs/baseline", "t", "a", reward=0.5, minute=9, used=used)
    trial(tmp_path / "jobs/baseline", "t", "z", reward=1.4, used=used)
    trial(tmp_path / "jobs/aid", "t", "b", reward=None, exception_info={"exception_type": "AgentTimeoutError"})
    shutil.copytree(tmp_path / "jobs/baseline", tmp_path / "jobs/backup")
    write(tmp_path / "jobs/aid/t__c/result.json", '{"trial_name": "t__c", "task')
    study = load(tmp_path / "jobs")
    assert facts(study, "arm", "rep", "passed", "score", "input_tokens", "total_tokens", "cost_usd", "ending") == [
        ("baseline", 1, True, 1, 200, 1050, None, None),
        ("baseline", 2, False, 0.5, 200, 1050, None, None),
        ("aid", 1, None, None, None, None, None, "the limit on time"),
    ]
    assert (study.metric, study.control, study.path) == ("total_tokens", "baseline", tmp_path / "jobs")
    assert says(study, "no run has a cost in dollars")
    assert says(study, "t__c/result.json cannot be read")
    assert_init_agrees(tmp_path / "jobs", tmp_path)


def test_harbors_arms(tmp_path):
    for arm in ("plain", "with-index"):
        for task in ("fix-it", "sort"):
            trial(tmp_path / "each" / f"{arm}-{task}", task, "a")
            trial(tmp_path / "one/job", task, arm, model=arm)
            trial(tmp_path / "odd" / f"{arm}--{len(task)}", task, "a")
    assert load(tmp_path / "each").arms == ["plain", "with-index"]
    assert load(tmp_path / "one").arms == ["codex plain", "codex with-index"]
    study = load(tmp_path, '[[sources]]\nkind = "harbor"\npath = "odd/{arm}--*"')
    assert (study.arms, says(study, "only their quality is compared")) == (["plain", "with-index"], True)


def test_harbor_takes_the_transcript_where_the_stream_was_cut_short(tmp_path):
    inflated = {"n_input_tokens": 9000, "n_output_tokens": 300}
    folder = trial(tmp_path / "job", "t", "a", agent="claude-code", used=inflated, exception_info={})
    Transcript().prompt("Go.").reply(write=1000, output=100).save(folder / "agent/sessions/projects")
    write(folder / "agent/claude-code.txt", {"type": "system", "subtype": "init", "session_id": "s"})
    trial(tmp_path / "job", "u", "b", agent="claude-code", used=inflated)
    assert facts(load(tmp_path / "job"), "total_tokens", "cost_usd", "ending") == [
        (1100, pytest.approx(0.00375 + 0.0015), "an error"),
        (None, None, None),
    ]


def test_marks_out_of_ten_are_not_all_perfect(tmp_path):
    for task, reward in (("a", 4), ("b", 8), ("c", 0)):
        trial(tmp_path / "job", task, "x", reward=reward)
    assert facts(load(tmp_path), "passed", "score") == [(None, 0.5), (None, 1), (None, 0)]


def test_skill_creators_iterations_repeats_and_copies(tmp_path):
    first, second = tmp_path / "work/iteration-1", tmp_path / "work/iteration-2"
    marks = {"expectations": [{"passed": True}, {"passed": False}], "summary": {"passed": 2, "total": 2}}
    write(first / "eval-0-x/with_skill/run-1/grading.json", marks)
    write(first / "eval-0-x/with_skill/run-1/timing.json", {"total_tokens": 70, "duration_ms": 5})
    write(first / "eval-0-x/with_skill/run-1/outputs/timing.json", {"total_tokens": 1})
    write(first / "eval-0-x/with_skill/run-2/grading.json", {"summary": {"pass_rate": 75}})
    write(first / "eval-0-x/baseline/timing.json", {"total_tokens": None, "total_duration_seconds": "n/a"})
    write(first / "eval-0-x/baseline/baseline/grading.json", marks)
    entry = {"eval_id": 0, "configuration": "baseline", "run_number": 1, "result": {"passed": 1, "total": 4}}
    write(first / "benchmark.json", {"runs": [entry]})
    write(second / "x/old_skill/grading.json", {"summary": {"passed": 1, "total": 5}})
    write(second / "x/with_skill/grading.json", [{"passed": True}])
    study = load(tmp_path / "work")
    assert facts(study, "setting", "arm", "rep", "passed", "score", "total_tokens") == [
        ("iteration-1", "baseline", 1, False, 0.25, None),
        ("iteration-1", "with_skill", 1, False, 0.5, 70),
        ("iteration-1", "with_skill", 2, False, 0.75, None),
        ("iteration-2", "old_skill", 1, False, 0.2, None),
        ("iteration-2", "with_skill", 1, True, 1, None),
    ]
    assert study.manifest.contrasts == (("with_skill", "old_skill"),)
    assert_init_agrees(tmp_path / "work", tmp_path)


def test_a_benchmark_alone_in_both_forms(tmp_path):
    entries = [
        {"eval_id": 1, "configuration": arm, "result": {"passed": 1, "total": 2, "tokens": n, "time_seconds": seconds}}
        for arm, n, seconds in (("a", 900, 3), ("b", 0, 3), ("characters", 4000, 0))
    ]
    write(tmp_path / "usual/benchmark.json", {"metadata": {"runs_per_configuration": 3}, "runs": entries})
    assert facts(load(tmp_path / "usual"), "score", "total_tokens") == [(0.5, 900), (0.5, None), (0.5, None)]
    flat = {"case_id": "c", "condition": "baseline", "passed": 5, "total": 5, "pass_rate": 100, "cost_usd": 0.2}
    write(tmp_path / "flat/benchmark.json", {"runs": [flat]})
    assert facts(load(tmp_path / "flat/benchmark.json"), "task", "passed", "reported_usd") == [("c", True, 0.2)]


def answer(arm, test, index, cached=False, **more):
    usage = {"total": 150, "cached": 150} if cached else {"prompt": 100, "completion": 10, "total": 150}
    return {
        "id": f"{arm}-{index}",
        "promptIdx": arm,
        "testIdx": index,
        "provider": {"id": f"openai:m{arm}", "label": ""},
        "prompt": {"label": "Answer {{q}}"},
        "testCase": {"description": "sums", "vars": {"q": test}},
        "response": {"tokenUsage": usage, "cached": cached},
        "gradingResult": {"tokensUsed": {"total": 999}},
        "success": True,
        "score": 0.8,
        "cost": 0,
        "failureReason": 0,
    } | more


def test_promptfoos_repeats_replays_and_errors(tmp_path):
    rows = [
        answer(1, "b", 2, cached=True),
        answer(0, "a", 1, success=False, score=0, error="Expected 56", failureReason=1),
        answer(0, "a", 0, cost=0.01),
        answer(1, "a", 0),
        answer(1, "a", 1, cached=True),
        answer(0, "b", 2, success=False, score=0, error="504", failureReason=2, response=None, gradingResult=None),
    ]
    for name in ("results.json", "copy.json"):
        write(tmp_path / "out" / name, {"evalId": "e", "results": {"version": 3, "results": rows}})
    study = load(tmp_path / "out")
    assert facts(
        study, "arm", "task", "passed", "score", "reported_usd", "output_tokens", "total_tokens", "ending"
    ) == [
        ("openai:m0", "sums (1)", True, 0.8, 0.01, 50, 150, None),
        ("openai:m0", "sums (1)", False, 0, None, 50, 150, None),
        ("openai:m0", "sums (2)", False, 0, None, None, None, "an error"),
        ("openai:m1", "sums (1)", True, 0.8, None, 50, 150, None),
        ("openai:m1", "sums (1)", True, 0.8, None, None, 150, None),
        ("openai:m1", "sums (2)", True, 0.8, None, None, 150, None),
    ]
    assert [run for run in study.runs if run.outcome.discarded] == [study.runs[4]]
    assert study.metric == "total_tokens"
    assert_init_agrees(tmp_path / "out/results.json", tmp_path)


def test_two_evaluations_of_one_provider_are_two_arms(tmp_path):
    for name in ("after", "before"):
        write(tmp_path / f"{name}.json", {"results": {"results": [answer(0, "a", 0, id=name)]}})
    assert load(tmp_path).arms == ["before", "after"]


def log(name, args, values, model=f"anthropic/{MODEL}", status="success", day=1):
    usage = {"input_tokens": 1000, "output_tokens": 100, "input_tokens_cache_read": 10_000}
    events = [
        {"event": "model", "model": model},
        {"event": "span_begin", "type": "scorers"},
        {"event": "model", "model": "judge"},
    ]
    samples = [
        {"id": 7, "epoch": epoch, "scores": {"s": {"value": value}, "other": {"value": {"k": 0.25}}}}
        | {"model_usage": {model: usage, "judge": usage}, "events": events}
        for epoch, value in enumerate(values, 1)
    ]
    spec = {"task": "quiz", "task_id": name, "model": model, "task_args": args, "created": f"2026-06-0{day}T10:00:00Z"}
    return {"version": 2, "status": status, "eval": spec, "samples": samples}


def write_zstd_log(path, document):
    """Stored members, which are then marked as zstd in the zip's directory."""
    files = {f"samples/7_epoch_{sample['epoch']}.json": sample for sample in document.pop("samples")}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {"header.json": document}).items():
            text = json.dumps(content).encode()
            archive.writestr(name, zstandard.compress(text[:20]) + zstandard.compress(text[20:]))
    head, *entries = path.read_bytes().split(b"PK\x01\x02")
    path.write_bytes(b"PK\x01\x02".join([head, *(e[:6] + struct.pack("<H", 93) + e[8:] for e in entries)]))


def test_inspects_logs(tmp_path):
    logs = tmp_path / "logs"
    write(logs / "first.json", log("a", {"tools": "off", "n": 1}, ["I"], status="error"))
    write(logs / "again.json", log("a", {"tools": "off", "n": 1}, ["C", "P", float("nan")], day=2))
    write_zstd_log(logs / "on.eval", log("b", {"tools": "on", "n": 1}, ["N", 0.75]))
    write(logs / "empty.json", log("c", {}, []) | {"samples": None})
    (logs / "cut.eval").write_bytes((logs / "on.eval").read_bytes()[:200])
    study = load(logs)
    assert study.arms == [f"anthropic/{MODEL} tools=off", f"anthropic/{MODEL} tools=on"]
    assert facts(study, "rep", "passed", "score") == [
        *[(1, True, 1), (2, False, 0.5), (3, None, None)],
        *[(1, False, 0), (2, False, 0.75)],
    ]
    assert facts(study, "task", "total_tokens", "cost_usd")[0] == ("quiz/7", 11_100, pytest.approx(0.0075))
    assert all(says(study, text) for text in ("first.json did not", "empty.json has no", "cut.eval is damaged"))
    assert_init_agrees(logs, tmp_path)
    other = load(tmp_path, '[[sources]]\nkind = "inspect"\npath = "logs/on.eval"\nscorer = "other.k"')
    assert facts(other, "score") == [(0.25,), (0.25,)]


def test_a_model_with_no_price_is_compared_on_tokens(tmp_path):
    write(tmp_path / "a.json", log("a", {}, ["C"]))
    write(tmp_path / "b.json", log("b", {}, ["C"], model="local/small"))
    study = load(tmp_path)
    assert (study.metric, says(study, "no price for local/small")) == ("total_tokens", True)


@pytest.mark.parametrize(
    ("header", "cells", "metric", "value"),
    [
        ("cost_usd", "0.5", "cost_usd", 0.5),
        ("total_cost_usd,judge_cost", "0.5,0.1", "reported_usd", 0.5),
        ("total_tokens", "70", "total_tokens", 70),
        ("model,input_tokens,output_tokens", "small,60,10", "total_tokens", 70),
        ("remark", "none", "cost_usd", None),
    ],
)
def test_the_folder_of_a_table(tmp_path, header, cells, metric, value):
    write(tmp_path / "out/runs.csv", f"condition,task_id,success,{header}\nmcp,1,no,{cells}\nplain,1,yes,{cells}\n")
    write(tmp_path / "out/summary.csv", "condition,mean\nmcp,1\nplain,2\n")
    study = load(tmp_path / "out")
    assert (study.metric, study.runs[0].value(metric), study.control) == (metric, value, "plain")
    assert facts(study, "arm", "passed") == [("plain", True), ("mcp", False)]
    assert_init_agrees(tmp_path / "out", tmp_path)


def test_several_tables_are_arms_or_settings(tmp_path):
    for name in ("a", "b"):
        write(tmp_path / f"arms/{name}.csv", "task,cost_usd\n1,1\n2,1\n")
        write(tmp_path / f"settings/{name}.csv", "arm,task,cost_usd\nx,1,1\ny,1,1\n")
    assert load(tmp_path / "arms").arms == ["a", "b"]
    assert list(load(tmp_path / "settings").by_setting()) == ["a", "b"]


def test_a_question_about_a_table_leads_to_a_manifest_that_the_folder_then_uses(tmp_path):
    write(tmp_path / "runs.csv", "arm,task,spend\na,1,2\nb,1,3\n")
    with pytest.raises(InputError, match="study init"):
        load(tmp_path)
    costreplay("study", "init", tmp_path, "-o", tmp_path / "study.toml")
    with (tmp_path / "study.toml").open("a") as file:
        file.write('columns = { cost_usd = "spend" }')
    assert facts(load(tmp_path), "cost_usd") == [(2,), (3,)]


def test_a_folder_with_nothing_or_with_two_harnesses_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"holds no study\.toml"):
        load(tmp_path)
    write(trial(tmp_path / "job", "t", "a") / "artifacts/log.json", log("a", {}, ["C"]))
    assert len(load(tmp_path).runs) == 1
    write(tmp_path / "log.json", log("a", {}, ["C"]))
    with pytest.raises(InputError, match=r"Harbor in .*; Inspect in"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("arms", "declared", "control"),
    [
        (("with_skill", "without_skill"), "", "without_skill"),
        (("mcp", "shell"), "", "shell"),
        (("graph", "nograph"), "", "nograph"),
        (("a", "b"), '[arms.a]\nservers = ["index"]', "b"),
        (("a", "b"), "", "a"),
    ],
)
def test_the_control_of_a_study_that_has_quality_alone(tmp_path, arms, declared, control):
    write(tmp_path / "runs.csv", f"arm,task,passed\n{arms[0]},t,yes\n{arms[1]},t,no\n")
    study = load(tmp_path, f'[[sources]]\nkind = "table"\npath = "runs.csv"\n{declared}')
    assert (study.control, says(study, "only their quality is compared")) == (control, True)


def test_a_table_that_crosses_arms_with_models_has_a_setting_for_each_model(tmp_path):
    rows = [f"{model},{arm},t,1" for model in ("large", "small") for arm in ("none", "mcp")]
    write(tmp_path / "out/runs.csv", "\n".join(["model,mode,id,cost_usd", *rows]))
    assert facts(load(tmp_path / "out"), "setting", "arm", "rep", "model") == [
        (model, arm, 1, model) for model in ("large", "small") for arm in ("none", "mcp")
    ]
    assert_init_agrees(tmp_path / "out/runs.csv", tmp_path)


def test_an_id_that_numbers_the_rows_is_no_task(tmp_path):
    write(tmp_path / "runs.csv", "id,arm,cost_usd\n1,a,1\n2,b,1\n")
    with pytest.raises(InputError, match="call those columns"):
        load(tmp_path)


def test_a_table_of_one_arm_takes_its_id_for_the_task_as_its_neighbour_does(tmp_path):
    write(tmp_path / "both.csv", "id,arm,cost_usd\nx,a,1\nx,b,1\n")
    write(tmp_path / "later.csv", "id,arm,cost_usd\nx,c,1\ny,c,1\n")
    assert load(tmp_path).arms == ["a", "b", "c"]


def test_a_report_on_one_file_says_how_to_make_it_again(tmp_path):
    write(tmp_path / "out/runs.csv", "arm,task,cost_usd\nbaseline,t,1\nmcp,t,2\n")
    costreplay("report", tmp_path / "out/runs.csv", "-o", tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text()
    assert "costreplay report runs.csv" in text
    assert "the control is baseline" in text


def test_no_prompt_becomes_the_name_of_an_arm(tmp_path):
    prompts = [{"label": "Be Acme.", "raw": "Be Acme."}, {"label": "terse", "raw": "Be brief."}]
    rows = [answer(n, "a", 0, prompt=prompt, provider={"id": "m"}) for n, prompt in enumerate(prompts)]
    write(tmp_path / "promptfoo/out.json", {"results": {"results": rows}})
    assert load(tmp_path / "promptfoo").arms == ["prompt 1", "terse"]
    for name, system in (("a", "Be Acme."), ("b", "/home/acme/system.txt")):
        write(tmp_path / f"inspect/{name}.json", log(name, {"system": system}, ["C"]))
    assert ["acme" in arm.lower() for arm in load(tmp_path / "inspect").arms] == [False, False]
