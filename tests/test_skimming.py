"""A store that `daily` filled has the same costs as one read in full, and becomes one for any other command."""

import json

from builders import Transcript, all_views, costreplay, ingest, query
from hazards import write_sample

from costreplay.ingest.jobs import COST_TABLES
from costreplay.ingest.skimming import _is_bulk
from costreplay.ledger.ledger import Host, open_ledger
from costreplay.sql.runner import model_files, read_model, tables_read


def costs(store, *paths, only_costs):
    with open_ledger(store, Host(needs_only_costs=only_costs)) as ledger:
        ledger.ingest(list(paths))
        ledger.prepare(["selected_requests"])
        assert bool(ledger.database.rows("from seen_calls limit 1")) != only_costs
        return ledger.database.rows("from selected_requests order by request_id")


def test_costs_depend_on_no_table_that_skimming_leaves_out():
    read = ["selected_requests"]
    for name in read:
        read += (
            [table for table in tables_read(read_model(name).sql) if table not in read] if name in model_files() else []
        )
    assert {name for name in read if name.startswith("seen_")} == set(COST_TABLES)


def test_skimming_gives_the_same_requests(projects, tmp_path):
    write_sample(projects)
    glued = Transcript("glued").prompt("go").use("Read").reply(id="m", output=1).reply(id="m", output=9).reply()
    glued.save(projects).write_text(glued.text().replace("}\n", "}", 3))
    assert costs(tmp_path / "a", projects, only_costs=True) == costs(tmp_path / "b", projects, only_costs=False)


def test_skimming_finds_a_response_glued_to_a_line_that_it_would_pass_over(projects, tmp_path):
    session = Transcript().prompt("go").use("Read").use("Read").reply(output=7)
    lines = [json.dumps(json.loads(line), separators=(",", ":")) for line in session.text().splitlines()]
    assert _is_bulk(lines[2].encode())
    session.save(projects).write_text("{}\n{}\n{}\n{}\n{}{}\n".format(*lines))
    assert sorted(row["output_tokens"] for row in costs(tmp_path / "a", projects, only_costs=True)) == [7, 100, 100]


def test_skimming_gives_the_same_requests_on_shared_data(shared_data, tmp_path):
    assert costs(tmp_path / "a", shared_data, only_costs=True) == costs(tmp_path / "b", shared_data, only_costs=False)


def test_the_next_other_command_sees_everything_though_the_sources_are_gone(projects, store, tmp_path):
    write_sample(projects)
    ingest(tmp_path / "full", projects)
    total = json.loads(costreplay("daily", "--json").stdout)["totals"]["totalCost"]
    projects.rename(tmp_path / "gone")
    assert all_views(store) == all_views(tmp_path / "full")
    assert query(store, "select round(sum(cost_usd), 8) from requests") == [(round(total, 8),)]
