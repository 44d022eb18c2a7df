"""The views depend on what the files hold: not on the order, the cuts or the workers that brought it in."""

import random

import pytest
from builders import all_views, ingest
from hazards import SAMPLE_SPEND, spend, write_sample

from costreplay.store import loading
from costreplay.store.loading import Host
from costreplay.store.opening import open_writer
from costreplay.store.workers.pool import in_processes

pytestmark = pytest.mark.slow


def grow_and_compare(files, tmp_path, seed, rounds):
    """Ingests `files` (path to content) as they grow, building every model after each round."""
    chance = random.Random(seed)

    def cut(content):
        anywhere = chance.randint(0, len(content))
        line_end = max(content.find(b"\n", anywhere), 0)
        return chance.choice([0, anywhere, anywhere, line_end, line_end + 1, len(content)])

    cuts = {path: [*sorted(cut(content) for _ in range(rounds)), len(content)] for path, content in files.items()}
    grown, fresh = tmp_path / "grown", tmp_path / "fresh"
    for number in range(rounds + 1):
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if number == 0 or cuts[path][number] != cuts[path][number - 1]:
                path.write_bytes(content[: cuts[path][number]])
        paths = chance.sample(list(files), len(files))
        with open_writer(grown, Host(run_jobs=in_processes(chance.choice([1, 1, 2, 3])))) as writer:
            writer.ingest(paths[: len(paths) // 2])
            writer.prepare([chance.choice(["responses", "priced_requests", "costed_turns"])])
            writer.ingest(paths[len(paths) // 2 :])
            writer.prepare()
    ingest(fresh, *files)
    expected = all_views(fresh)
    assert all_views(grown) == expected
    with open_writer(grown) as writer:
        writer.replay()
    assert all_views(grown) == expected
    return grown


@pytest.mark.parametrize("seed", range(2))
def test_any_order_cuts_and_workers_give_the_same_views(projects, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(loading, "JOB_BYTES", 1)
    write_sample(projects)
    files = {path: path.read_bytes() for path in sorted(projects.rglob("*.json*"))}
    assert spend(grow_and_compare(files, tmp_path, seed, rounds=2)) == SAMPLE_SPEND


def test_the_same_on_public_transcripts(shared_data, projects, tmp_path):
    folder = shared_data / "transcripts" / "projects"
    small = [path for path in sorted(folder.rglob("*.json*")) if path.stat().st_size < 300_000]
    grow_and_compare({projects / path.relative_to(folder): path.read_bytes() for path in small}, tmp_path, 0, rounds=1)
