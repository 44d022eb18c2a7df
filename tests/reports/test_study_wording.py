"""What a report says first, and says at all, on studies of awkward shapes."""

import json
import re
import shutil

import pytest
from builders import costreplay
from study_builders import SESSIONS, TABLE, TASKS, faults, one, opening, results, working, write_sessions, write_table

from costreplay.models.errors import InputError
from costreplay.reports.page.blocks import Chart
from costreplay.reports.page.drawing import draw
from costreplay.reports.page.markdown import to_markdown
from costreplay.reports.page.privacy import shield
from costreplay.reports.study.page import study_page
from costreplay.store.location import store_folder
from costreplay.store.opening import open_writer
from costreplay.studies.loading import load_study
from costreplay.studies.results import analyse


def page_of(folder, manifest=TABLE, rows=None, redact=False, **options):
    if rows:
        write_table(folder, rows)
    (folder / "study.toml").write_text(manifest)
    with open_writer(store_folder()) as writer:
        return study_page(shield(analyse(load_study(writer, folder / "study.toml")), redact=redact), redact, **options)


def costing(**arms):
    return [
        {"arm": arm, "task": task, "cost_usd": cost}
        for arm, costs in arms.items()
        for task, cost in zip(TASKS, costs, strict=False)
    ]


def chart_of(page, spec):
    blocks = [block for section in page.sections for block in section.blocks]
    return next(block for block in blocks if isinstance(block, Chart) and block.spec == spec)


def test_an_arm_that_ran_one_task_does_not_lead_the_headline(tmp_path):
    page = page_of(tmp_path, rows=costing(base=[1] * 8, whole=[0.5, 2] * 4, dropped=[0.1]))
    assert "The best alternative, whole, cost 25% more than base ($10.00 against $8.00)" in page.headline


@pytest.mark.parametrize(
    ("other", "answer"),
    [
        ([0.5], "Yes, but only as an example"),
        ([0.5, 2] * 4, "Yes, as a study that did not settle the question"),
        ([0.5, 0.6] * 4, "Yes, as a comparison of cost alone"),
    ],
)
def test_fitness_to_publish_says_how_far_the_result_goes(tmp_path, other, answer):
    page = page_of(tmp_path, rows=costing(base=[1] * len(other), other=other))
    assert page.answers[-1].text.startswith(answer)


def test_the_first_frame_keeps_free_tasks_and_names_those_that_it_leaves_out(tmp_path):
    page = page_of(tmp_path, rows=costing(base=[1] * 8, other=[0, 0, 2, 2, 1, 2]))
    assert "($7.00 against $6.00)" in page.headline
    assert page.caveat == "It leaves out T7 and T8, which one arm lacks."


def test_every_cheaper_arm_that_passes_less_is_said_to(tmp_path):
    rows = costing(base=[1] * 8, best=[0.5] * 8, hasty=[0.6] * 8)
    page = page_of(tmp_path, rows=[row | {"passed": (row["arm"], row["task"]) != ("hasty", "T1")} for row in rows])
    assert "hasty (which passed less) cost less than base" in page.headline


def test_a_failure_in_an_arm_that_is_not_favoured_does_not_block(tmp_path):
    rows = costing(base=[1] * 8, other=[0.5, 1.4] + [1] * 6)
    write_table(tmp_path, [row | {"passed": row["cost_usd"] != 0.5} for row in rows])
    assert one(results(tmp_path, TABLE)["findings"], check="incomplete")["severity"] == "note"


def test_an_unpriced_arm_is_one_finding_and_is_shown_as_unknown(tmp_path):
    models = {"base": "claude-haiku-4-5", "other": "own-model"}
    rows = [
        {"arm": arm, "task": task, "model": model, "input_tokens": 100, "output_tokens": 100}
        for arm, model in models.items()
        for task in TASKS
    ]
    assert "$0.00060 for base and unknown for other" in page_of(tmp_path, rows=rows).headline
    assert faults(results(tmp_path, TABLE), "missing-runs") == [("missing-runs", "other", None, 8)]


def test_a_pause_on_an_unpriced_model_is_not_shown_as_free(tmp_path):
    session = opening("index", "T2").use("mcp__index__search_text", write=14_000, model="own-model")
    write_sessions(tmp_path, index_T2=session.wait(400).reply("finished", write=15_000, model="own-model"))
    assert re.search(r"\| index \|.*\| 1 \| unknown \|", to_markdown(page_of(tmp_path, SESSIONS)))


def test_curves_lead_with_their_crossing_and_their_axis_fits_them(tmp_path):
    curves = {"base": lambda size: 200 + 5 * size, "steep": lambda size: 10 * size}
    rows = [{"arm": arm, "size": size, "bytes": curve(size)} for arm, curve in curves.items() for size in (1, 10, 100)]
    page = page_of(tmp_path, f'metric = "bytes"\n{TABLE}', rows)
    assert page.headline.startswith("At size 100, the median bytes is 700 for base and 1,000 for steep.")
    assert page.headline.endswith("crosses at about 40.")
    assert results(tmp_path / "study.toml")["findings"] == []
    labels = re.findall(r">([\d,]+)</text>", draw(chart_of(page, "study_scaling"), "c"))
    assert max(int(label.replace(",", "")) for label in labels) == 10_000


def test_tasks_that_also_have_a_size_keep_their_verdict_and_their_table(tmp_path):
    rows = [row | {"size": int(row["task"][1]) * 100} for row in costing(base=[1] * 8, other=[0.5] * 8)]
    assert {"Verdict", "Tasks", "Scaling"} <= {section.short for section in page_of(tmp_path, rows=rows).sections}


def test_a_probe_with_a_failed_server_is_a_table_of_weights(tmp_path):
    samples = [
        {"arm": arm, "task": "discovery", "passed": bool(size), "size": size, "list_bytes": size and 300 * size}
        for arm, size in (("base", 2), ("heavy", 30), ("broken", None))
    ]
    (tmp_path / "probe.json").write_text(json.dumps({"samples": samples}))
    page = page_of(tmp_path, 'metric = "list_bytes"\n' + TABLE.replace("runs.csv", "probe.json"))
    assert "600 for base, unknown for broken and 9,000 for heavy" in page.headline


def test_arms_run_in_blocks_share_one_clock(tmp_path):
    rows = [
        {"arm": arm, "task": task, "cost_usd": 1, "started_at": f"2026-06-01T0{hour}:{minute}:00Z"}
        for hour, arm in ((1, "base"), (2, "other"))
        for minute, task in (("00", "T1"), ("30", "T2"))
    ]
    bars = chart_of(page_of(tmp_path, rows=rows), "study_timeline").data["runs"]
    assert [bar["start"] for bar in bars] == [0, 30, 60, 90]


def test_a_setting_without_the_control_and_an_expect_without_answers_are_noticed(tmp_path):
    arms = [("here", "base"), ("here", "x"), ("there", "x"), ("there", "y")]
    rows = [{"setting": setting, "arm": arm, "task": "T1", "cost_usd": 1} for setting, arm in arms]
    text = to_markdown(page_of(tmp_path, TABLE + '[tasks.T1]\nexpect = "done"', rows))
    assert "in there, so nothing is compared" in text
    assert "grades nothing" in text


def test_an_arm_declared_for_its_server_is_not_the_default_control(tmp_path):
    write_table(tmp_path, costing(graph=[1], plain=[2]))
    assert results(tmp_path, TABLE.partition("\n")[2] + '[arms.graph]\nservers = "g"')["control"] == "plain"


def test_notices_and_inputs_outside_the_manifests_folder_do_not_depend_on_where_it_is(tmp_path):
    folder = tmp_path / "first" / "study"
    folder.mkdir(parents=True)
    write_sessions(folder.parent)
    (folder / "runs.csv").write_text("arm,task,cost_usd\nbase,T1,1\nTotal,,1\n")
    manifest = SESSIONS.replace('"projects"', '"../projects"') + TABLE.partition("\n")[2] + 'setting = "s"'
    first = to_markdown(page_of(folder, manifest))
    assert "row of totals" in first
    assert str(tmp_path) not in first
    shutil.move(folder.parent, tmp_path / "second")
    assert to_markdown(page_of(tmp_path / "second" / "study", manifest)) == first


def test_redaction_hides_the_manifests_name_and_nested_settings(tmp_path):
    write_table(tmp_path, costing(base=[1], other=[2]))
    (tmp_path / "preflight.json").write_text(json.dumps({"settings": {"model": {"name": "SECRET"}}}))
    (tmp_path / "SECRET.toml").write_text(TABLE)
    with open_writer(store_folder()) as writer:
        results = analyse(load_study(writer, tmp_path / "SECRET.toml"))
    assert "SECRET" not in repr(study_page(shield(results, redact=True), True))


def test_a_misspelt_server_is_shown_beside_those_that_were_there(tmp_path):
    working(opening("index", "T1"), "T1").save(tmp_path / "projects")
    manifest = 'sources = [{ kind = "sessions", path = "projects", arm = "x" }]\ntasks.T.prompt = "T1"\n'
    found = results(tmp_path, manifest + 'arms.x.servers = "indx"')
    assert one(found["findings"], check="server-unavailable")["message"].endswith("It had index.")


def test_other_files_that_a_pattern_takes_in_are_noticed(tmp_path):
    folder = tmp_path / "base" / "T1"
    folder.mkdir(parents=True)
    (folder / "a.json").write_text(json.dumps({"type": "result", "session_id": "s", "total_cost_usd": 1}))
    (folder / "meta.json").write_text('{"commit": "abc"}')
    (tmp_path / "study.toml").write_text('sources = [{ kind = "files", path = "{arm}/{task}/*.json" }]')
    said = " ".join(costreplay("compare", tmp_path / "study.toml").stderr.split())
    assert "1 file that cannot be read as a run, such as base/T1/meta.json" in said


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (TABLE + 'metric = "x"', "metric: move this key to the top of the file, above the first [table]"),
        (TABLE + 'pth = "x"', "sources[1]: unknown key 'pth'; did you mean 'path'?"),
        (TABLE + TABLE.partition("\n")[2], "sources[2]: it repeats sources[1], so every run would count twice"),
        ("sources = []", "sources: a study needs at least one, or a [run] table"),
        (f'contrasts = ["a", "b"]\n{TABLE}', 'contrasts: write it as a list of pairs: [["a", "b"]]'),
        (f'contrasts = [["a", "a"]]\n{TABLE}', "contrasts[1]: name two different arms"),
        (TABLE + "[[arms]]", "arms: write it as [arms.NAME], once for each"),
        (TABLE + '[arms.base]\nclaim = "7%"', 'arms.base.claim: write it as { text = "7% cheaper", ratio = 0.93 }'),
        (TABLE + '[arms]\nbase = {}\nx.label = "base"', "arms.x.label: another arm is called 'base' too"),
        (TABLE + '[arms.base]\nforbid = "bash-serch"', "did you mean 'bash-search'?"),
    ],
)
def test_a_slip_in_the_manifest_gets_one_line(tmp_path, manifest, message):
    with pytest.raises(InputError) as raised:
        page_of(tmp_path, manifest, costing(base=[1]))
    assert str(raised.value).endswith(message)
    assert "\n" not in str(raised.value)


def test_sources_that_overlap_are_refused(tmp_path):
    write_sessions(tmp_path)
    with pytest.raises(InputError, match="would count twice"):
        page_of(tmp_path, SESSIONS + '[[sources]]\nkind = "sessions"\npath = "./projects"')
