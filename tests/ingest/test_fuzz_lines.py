"""Mutated lines never stop an ingest, fault a reader or break a model. COSTREPLAY_FUZZ_SEEDS=100 searches further."""

import json
import os
import random
from copy import deepcopy

import pytest
from builders import Transcript, all_views, ingest
from hazards import spend, write_lines, write_sample

from costreplay.models.filters import Selection
from costreplay.store.opening import open_writer
from costreplay.store.sharing.export import export
from costreplay.store.sharing.forget import forget, plan_forgetting

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("COSTREPLAY_FUZZ_SEEDS", "1")))
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 10**12, 10**13, 2**63, 10**40, 1e308, float("nan"), float("inf")),
    *("", " ", "\0", "a\0b", "\ud800", "é" * 3000, "12", "1e999", "'; --", "9" * 50 + ".1.1", "mcp____"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30T00:00:00Z", "2026-06-01T23:59:60Z"),
    *("2199-12-31T23:59:59.999999999Z", "2026-06-01", "assistant", "user", "result", "progress", "tool_result"),
    *([], {}, [None], [[]], [{}], {"type": None}, {"\ud800": 1}, {"": {}}),
]
ODD_BYTES = [b"\0" * 9, b"\xff", b"\xed\xa0\x80", b"\n", b"\r", b'"', b"\\", b"{", b"}", b"[" * 2000, b"\\ud800"]


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def mutated(record, chance):
    record = deepcopy(record)
    for _ in range(chance.randint(0, 3)):
        everywhere = list(slots(record))
        container, key = chance.choice(everywhere)
        other, other_key = chance.choice(everywhere)
        container[key] = deepcopy(chance.choice(ODD_VALUES) if chance.random() < 0.85 else other[other_key])
    line = json.dumps(record).encode()
    if chance.random() < 0.15:
        at = chance.randint(0, len(line))
        line = line[:at] + chance.choice(ODD_BYTES) + chance.choice([line[at:], line[at + 1 :], b""])
    return line + (b"\n" if chance.random() < 0.98 else b"")


def fuzz(sources, tmp_path, seed, copies):
    chance = random.Random(seed)
    folder, store = tmp_path / "mutated", tmp_path / "store"
    folder.mkdir()
    for number, source in enumerate(sources * copies):
        lines = source.read_text().splitlines()[:150]
        records = [json.loads(line) for line in lines if line.startswith('{"') and len(line) < 20_000]
        (folder / f"{number}.jsonl").write_bytes(b"".join(mutated(record, chance) for record in records))
    Transcript("sound").prompt("Hi").reply().save(folder)
    ingest(store, folder)
    views = all_views(store)
    assert not [row for row in views["ingest_problems"] if "fault in costreplay" in row[2]]
    assert len({row[0] for row in views["requests"]}) == len(views["requests"])
    assert spend(store)["sound"] == (1, 100)
    return store


@pytest.mark.parametrize("seed", SEEDS)
def test_mutations_of_our_sample(projects, tmp_path, seed):
    write_sample(projects)
    store = fuzz(sorted(projects.rglob("*.jsonl")), tmp_path, seed, copies=40)
    with open_writer(store) as writer:
        export(writer, tmp_path / "out", "fuzz", "redacted")
        forget(writer, plan_forgetting(writer, ["parent"], Selection()))
    assert "parent" not in spend(store)


@pytest.mark.parametrize("seed", SEEDS)
def test_mutations_of_real_lines(shared_data, tmp_path, seed):
    real = sorted(path for name in ("recorded", "transcripts") for path in (shared_data / name).rglob("*.jsonl"))
    fuzz(random.Random(seed).sample(real, 60), tmp_path, seed, copies=2)


def test_a_result_of_very_many_images(store, projects):
    transcript = Transcript().prompt("Look").use("Read", text=[{"type": "image"}] * 400_000).warm_reply()
    ingest(store, transcript.save(projects))
    assert len(all_views(store)["tool_calls"]) == 1


def test_a_result_that_names_no_model(store, projects):
    result = {"type": "result", "session_id": "s1", "total_cost_usd": 1, "usage": {"output_tokens": 7}}
    ingest(store, write_lines(projects / "old.json", [result]))
    assert spend(store) == {"s1": (1, 7)}


def test_a_response_with_no_id_counts_once_in_two_copies(store, projects):
    records = Transcript().prompt("Hi").reply(id=None).records
    del records[1]["uuid"]
    ingest(store, write_lines(projects / "one.jsonl", records), write_lines(projects / "two.jsonl", records))
    assert spend(store) == {"s1": (1, 100)}
