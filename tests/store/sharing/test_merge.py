import contextlib
import io
import json
import random
import signal
from zipfile import ZipFile

import msgspec
import pytest
from builders import Transcript, all_views, costreplay, ingest, query
from hazards import SAMPLE_SPEND, pieces_of, run, spend, write_sample

from costreplay import CostreplayError
from costreplay.store.archive.pieces import Archive, decode
from costreplay.store.opening import open_writer
from costreplay.store.sharing.bundle import write_bundle
from costreplay.store.sharing.export import export
from costreplay.store.sharing.merge import merge

pytestmark = pytest.mark.slow


def bundle_of(store, label, redact=False):
    with open_writer(store) as writer:
        target = store.with_name(f"{label}-{len(list(store.parent.iterdir()))}")
        return export(writer, target, label, "redacted" if redact else "with-text").bundle


def merge_into(store, *bundles):
    """The number of new pieces."""
    with open_writer(store) as writer:
        return sum(merged.new_pieces.total() for merged in merge(writer, list(bundles)))


@pytest.fixture(scope="module")
def ann(tmp_path_factory):
    """Her store, and its whole bundle."""
    folder = tmp_path_factory.mktemp("ann")
    write_sample(folder / "projects")
    ingest(folder / "store", folder / "projects")
    return folder / "store", bundle_of(folder / "store", "ann")


def test_the_same_sessions_count_once_however_they_arrive(store, ann):
    her_store, whole = ann
    merge_into(store, bundle_of(her_store, "aa", redact=True))
    assert spend(store) == SAMPLE_SPEND
    said = costreplay("merge", whole.parent, bundle_of(her_store, "bob")).stdout
    assert "new pieces from ann" in " ".join(said.split())
    assert merge_into(store, whole) == 0
    merged, hers = all_views(store), all_views(her_store)
    for view in ("requests", "turns", "tool_calls", "cache_misses", "cost_shares"):
        assert merged[view] == hers[view], view
    assert len(merged["snapshots"]) == len(hers["snapshots"])
    assert query(store, "select distinct label from sessions") == [("ann",)]


def test_a_bundle_that_comes_home_adds_nothing(ann):
    assert merge_into(*ann) == 0


@pytest.mark.parametrize("redact", [False, True])
def test_a_later_bundle_adds_only_what_is_new(store, projects, tmp_path, redact):
    hers = tmp_path / "hers"
    Transcript("still").prompt("Hi").reply().save(projects)
    transcript = Transcript().prompt("Hi").reply()
    path = transcript.save(projects)
    path.write_text(transcript.text().strip())
    ingest(hers, projects)
    earlier = bundle_of(hers, "ann", redact)
    assert merge_into(store, earlier) == 3
    ingest(hers, transcript.reply().save(projects))
    assert merge_into(store, bundle_of(hers, "ann", redact)) == 1
    assert merge_into(store, earlier) == 0
    assert spend(store) == {"still": (1, 100), "s1": (2, 200)}


def test_an_earlier_copy_of_a_stream_under_another_label_adds_nothing(store, projects, tmp_path, ann):
    stream = next(ann[0].parent.rglob("SECRET.jsonl"))
    for number in range(4):
        (tmp_path / f"{number}.jsonl").write_text("".join(stream.read_text().splitlines(keepends=True)[:3]))
    ingest(store, tmp_path)
    merge_into(store, ann[1])
    assert spend(store) == SAMPLE_SPEND


def test_two_stores_under_one_label_do_not_collide(store, tmp_path):
    for session in ("one", "two"):
        (tmp_path / "run.jsonl").write_text(Transcript(session).prompt("Hi").reply().text())
        ingest(tmp_path / session, tmp_path / "run.jsonl")
        merge_into(store, bundle_of(tmp_path / session, "ci"))
    assert spend(store) == {"one": (1, 100), "two": (1, 100)}


def test_labels_pass_through_a_second_store(store, projects, tmp_path, ann):
    hub = tmp_path / "hub"
    ingest(hub, Transcript("own").prompt("Hi").reply().save(projects))
    merge_into(hub, ann[1])
    merge_into(store, bundle_of(hub, "hub", redact=True))
    assert query(store, "select label, count(*) from sessions group by 1 order by 1") == [("ann", 5), ("hub", 1)]


def test_merging_again_heals_a_damaged_piece(store, ann):
    merge_into(store, ann[1])
    pieces_of(store, "old.jsonl")[0].write_bytes(b"lost")
    with open_writer(store) as writer:
        writer.replay()
        assert writer.database.rows("from files where stamp = 'damaged'")
    assert merge_into(store, ann[1]) == 1
    assert spend(store) == SAMPLE_SPEND


@pytest.mark.parametrize(("step", "part"), [(3, "staging"), (3, "archive/")])
def test_a_killed_merge_can_be_repeated(store, ann, step, part):
    assert run(f"kill_at({step}, {part!r})", "merge", ann[1])[0] == -signal.SIGKILL
    merge_into(store, ann[1])
    assert spend(store) == SAMPLE_SPEND


def rezipped(path, changes):
    """None removes a member."""
    content = io.BytesIO()
    with ZipFile(path) as old, ZipFile(content, "w") as new:
        for name, member in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if member is not None:
                new.writestr(name, member)
    return content.getvalue()


def test_a_bad_bundle_is_refused_and_changes_nothing(store, ann, tmp_path):
    good, manifest = ann[1], "costreplay-bundle.json"
    with ZipFile(good) as bundle:
        stored = bundle.read("pieces/3.zst")
    piece, content = decode(io.BytesIO(stored))

    def with_piece(content=content, **header):
        return rezipped(
            good, {"pieces/3.zst": Archive(tmp_path).encode(msgspec.structs.replace(piece, **header), content)}
        )

    cases = [
        (b"", "not a bundle"),
        (good.read_bytes()[:-100], "not a bundle"),
        (rezipped(good, {manifest: None}), "not a bundle"),
        (rezipped(good, {manifest: "[]"}), "damaged"),
        (rezipped(good, {manifest: json.dumps({"format": 2})}), "upgrade"),
        (rezipped(good, {"pieces/3.zst": None}), "damaged"),
        (rezipped(good, {"pieces/3.zst": stored[:-1]}), "damaged"),
        (with_piece(kind="hologram"), "upgrade"),
        (with_piece(label=None), "damaged"),
        (with_piece(label="\x1b[2J"), "damaged"),
        (with_piece(generation=2**40), "damaged"),
        (with_piece(bytes(300 * 1024**2)), "damaged"),
    ]
    bad = tmp_path / "bad.zip"
    with open_writer(store) as writer:
        for given, verdict in cases:
            bad.write_bytes(given)
            with pytest.raises(CostreplayError, match=verdict):
                merge(writer, [good, bad])
    assert not [*(store / "archive").iterdir(), *(store / "staging").iterdir()]
    assert "no such file" in costreplay("merge", tmp_path / "absent", status=2).stderr


def test_a_changed_byte_is_refused_or_harmless(store, ann, tmp_path):
    chance, good = random.Random(0), ann[1].read_bytes()
    with open_writer(store) as writer:
        merge(writer, [ann[1]])
        for _ in range(200):
            content = bytearray(good)
            content[chance.choice([chance.randrange(len(good)), -chance.randrange(1, 600)])] = chance.randrange(256)
            (tmp_path / "bad.zip").write_bytes(content)
            with contextlib.suppress(CostreplayError):
                assert not merge(writer, [tmp_path / "bad.zip"])[0].new_pieces


def test_absurd_redacted_rows_are_problems_and_no_more(store, ann, tmp_path):
    with ZipFile(ann[1]) as bundle:
        piece, _ = decode(io.BytesIO(bundle.read("pieces/0.zst")))
    result = {"row": "results", "line": 1, "tool_call_id": "t", "outcome": "ok"}
    rows = [[], {"row": []}, {"row": "pieces"}, result | {"line": 2**70}, result | {"other_blocks": 10**12}]
    content = "".join(json.dumps(row) + "\n" for row in rows).encode()
    write_bundle(tmp_path / "odd.zip", "ann", "redacted", [(msgspec.structs.replace(piece, kind="redacted"), content)])
    merge_into(store, tmp_path / "odd.zip")
    assert query(store, "select reason from ingest_problems") == [("a redacted row is not valid",)]


@pytest.mark.parametrize(
    ("unit", "times", "pieces"), [(b"x\n", 2**24, 1), (b"{}\n", 2**18, 20), (b'{"a":0}', 2**22, 1), (b"x", 2**26, 3)]
)
def test_a_bundle_that_unpacks_to_a_flood_is_refused_and_changes_nothing(store, ann, tmp_path, unit, times, pieces):
    with ZipFile(ann[1]) as bundle:
        piece, _ = decode(io.BytesIO(bundle.read("pieces/0.zst")))
    flood = ((msgspec.structs.replace(piece, path=f"/{n}", kind="transcript"), unit * times) for n in range(pieces))
    write_bundle(tmp_path / "flood.zip", "ann", "with-text", flood)
    assert "unpacks to far more" in costreplay("merge", ann[1], tmp_path / "flood.zip", status=2).stderr
    assert not [*(store / "archive").iterdir(), *(store / "staging").iterdir()]


def test_merge_says_whose_a_shared_session_counts_as(tmp_path):
    for name, sessions in {"ann": ["s1", "s2"], "bob": ["s2", "s3"]}.items():
        ingest(tmp_path / name, *(Transcript(one).prompt("Go").reply().save(tmp_path / "in") for one in sessions))
        with open_writer(tmp_path / name) as writer:
            export(writer, tmp_path / "shared" / name, name, "figures")
    assert (
        "Name the folders that have one: shared/ann and" in costreplay("merge", "shared", cwd=tmp_path, status=2).stderr
    )
    costreplay("merge", "shared/bob", cwd=tmp_path)
    said = costreplay("merge", "shared/ann", cwd=tmp_path).stdout
    assert said.splitlines()[-1] == "Counted once, as ann's: 1 session that bob also has."
