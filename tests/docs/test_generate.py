"""The generator of the reference pages notices when they and the code part ways."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from builders import costreplay

from costreplay.docs.generate.json_shapes import Shape, Survey, read_shapes

DOCS = Path(__file__).parents[2] / "docs"
SHAPES = {
    "bill": Shape(keys={"usd": ("number or null", "")}),
    "row": Shape(includes=["bill"], keys={"arm task": ("string", ""), "rep": ("integer, optional", "")}),
}
ROW = {"usd": None, "arm": "a", "task": "t", "rep": 1}


def generate(folder, *words):
    command = [sys.executable, "-P", "-m", "costreplay.docs.generate", "--folder", folder, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr.strip()


def test_a_stale_page_is_named_and_left_alone_until_it_is_written_again(tmp_path):
    page = Path(shutil.copy(DOCS / "audit.md", tmp_path))
    current = page.read_text().replace("# The audit", "# Written by hand")
    page.write_text(stale := current.replace("### leak", "### leek"))
    assert generate(tmp_path, "--check", "audit.md") == (1, "docs/audit.md: it is stale; run `make docs`")
    assert page.read_text() == stale
    assert generate(tmp_path, "audit.md") == (0, "")
    assert page.read_text() == current


def test_it_keeps_out_of_the_callers_home_and_store(tmp_path, scratch_home):
    shutil.copy(DOCS / "sql.md", tmp_path)
    assert generate(tmp_path, "--check", "sql.md") == (0, "")
    assert list(scratch_home.iterdir()) == []


def problems(*rows):
    survey = Survey(SHAPES)
    survey.visit("list of row", list(rows), "the output")
    return [problem.partition(";")[0] for problem in survey.problems()]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([ROW, {"usd": 1.5, "arm": "a", "task": "t"}], []),
        ([ROW | {"new": 1}], ["`new` of [row] has no description"]),
        ([{"usd": 1, "arm": "a", "task": "t"}], ["no sample printed `rep` of [row]"]),
        ([ROW, {"arm": "a", "task": "t"}], ["`usd` of [row] was absent"]),
        ([ROW | {"arm": None}], ["`arm` of [row] is described as string, but was null"]),
        ([ROW | {"rep": True}], ["`rep` of [row] is described as integer, but was a bool"]),
    ],
)
def test_keys_that_differ_from_their_descriptions_are_named(rows, expected):
    assert problems(*rows) == expected


def test_the_types_of_the_keys_hold_on_public_data(shared_data, public_store):
    survey = Survey(read_shapes())
    for command in ("daily", "session", "blocks", "tools", "cache", "whatif"):
        printed = costreplay(command, "--json", "--store", public_store, "--no-refresh").stdout
        survey.visit(command, json.loads(printed), command)
    survey.visit("compare", json.loads(costreplay("compare", shared_data / "harnesses/harbor", "--json").stdout), "")
    assert [problem for problem in survey.problems() if not problem.startswith("no sample")] == []
