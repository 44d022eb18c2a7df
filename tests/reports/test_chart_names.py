"""No name can break a chart."""

import json
import re
from xml.etree import ElementTree

import pytest
from builders import costreplay

from costreplay.reports.page.drawing import draw
from costreplay.reports.study.forest import forest, forest_row
from costreplay.studies.statistics.estimates import Estimate

pytestmark = pytest.mark.slow

UNPRINTABLE = "".join(map(chr, [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0xFFFE, 0xFFFF, 0x1FFFF]))


@pytest.mark.parametrize(
    ("name", "shown"),
    [("a\0b", r"a\x00b"), ("a\x1bb", r"a\x1bb"), ("a\ufffe\uffff", r"a\ufffe\uffff"), ("a\udc80", r"a\udc80")],
)
def test_a_name_is_spelled_out_in_the_data_and_in_the_parameters(name, shown):
    chart = forest("Ratios", [forest_row(name, Estimate(0.5), "var(--series-1)")], None, "")
    texts = list(ElementTree.fromstring(draw(chart, "chart")).itertext())
    assert {shown, f"{shown}: 0.500"} <= set(texts)


@pytest.mark.parametrize("tasks", [3, 8], ids=["by size", "by task"])
def test_a_report_is_written_whatever_the_names(tmp_path, tasks):
    odd = f"x{UNPRINTABLE}\ud800"
    rows = [
        {"arm": arm, "task": f"{task}{odd}", "setting": setting, "model": odd, "kind": f"{task % 2}{odd}"}
        | {"size": task + 1, "cost_usd": task + cost, "started_at": f"2026-06-01T12:0{task}:00"}
        for setting in ("plain", odd)
        for arm, cost in (("base", 1), (odd, 2))
        for task in range(tasks)
    ]
    (tmp_path / "runs.json").write_text(json.dumps(rows))
    text = '"' + "".join(f"\\U{ord(character):08x}" for character in UNPRINTABLE) + '"'
    source = f'[[sources]]\nkind = "table"\npath = "runs.json"\nmetrics = {{ {text} = "cost_usd" }}\n'
    (tmp_path / "study.toml").write_text(f'title = {text}\ncontrol = "base"\n{source}[arms.base]\nlabel = {text}\n')
    costreplay("report", tmp_path / "study.toml", "-o", tmp_path / "report.html")
    pictures = re.findall(r"<svg.*?</svg>", (tmp_path / "report.html").read_text(encoding="utf-8"), re.DOTALL)
    assert any(r"\ufffe" in "".join(picture.itertext()) for picture in list(map(ElementTree.fromstring, pictures)))
