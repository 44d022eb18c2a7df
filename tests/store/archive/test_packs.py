"""A large ingest puts many pieces in one file. Each is still damaged, lost, healed and forgotten by itself."""

import io
import shutil

import pytest
import zstandard
from builders import Transcript, costreplay, ingest, query
from hazards import everything_in, spend

from costreplay.store.archive.packs import members
from costreplay.store.archive.pieces import FEWEST_PACKED

pytestmark = pytest.mark.slow

NAMES = [f"session{number:02}" for number in range(FEWEST_PACKED + 4)]
ALL = dict.fromkeys(NAMES, (1, 100))


@pytest.fixture
def pack(projects, store):
    for name in NAMES:
        Transcript(name).prompt(f"Secret of {name}").reply().save(projects)
    ingest(store, projects)
    (path,) = (store / "archive").iterdir()
    return path


def damage(pack, offset):
    """Within or just before the sixth piece."""
    content = bytearray(pack.read_bytes())
    place = list(members(pack).values())[5]
    content[place.offset + (place.length - 20 if offset is None else offset)] ^= 0x10
    pack.write_bytes(content)


def test_a_pack_is_plain_zstd_and_enough_by_itself(pack, projects, tmp_path):
    text = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(pack.read_bytes()), read_across_frames=True).read()
    assert sorted(text.splitlines()) == sorted(
        line for path in projects.rglob("*.jsonl") for line in path.read_bytes().splitlines()
    )
    shutil.copytree(pack.parent, tmp_path / "restored" / "archive")
    assert spend(tmp_path / "restored") == ALL


@pytest.mark.parametrize("offset", [-32, -10, 30, None], ids=["magic", "marker", "header", "content"])
@pytest.mark.parametrize("has_source", [False, True])
def test_damage_costs_one_piece_and_none_if_its_source_is_there(pack, projects, store, offset, has_source):
    damage(pack, offset)
    if not has_source:
        shutil.rmtree(projects)
    assert "archive piece is" in costreplay("replay").stderr
    left = spend(store)
    assert left.items() <= ALL.items()
    assert len(left) == len(ALL) - (not has_source)


def test_a_lost_pack_is_noticed_and_so_is_its_return(pack, projects, store, tmp_path):
    shutil.rmtree(projects)
    pack.rename(tmp_path / "backup")
    assert query(store, "select count(*) from ingest_problems") == [(len(NAMES),)]
    (tmp_path / "backup").rename(pack)
    costreplay("ingest")
    assert (query(store, "from ingest_problems"), spend(store)) == ([], ALL)


def test_a_forgotten_session_leaves_its_pack_and_a_restored_pack_does_not_bring_it_back(pack, store):
    backup = pack.read_bytes()
    costreplay("forget", "--session", "session03", "--yes")
    for _ in range(2):
        assert sorted(spend(store)) == [name for name in NAMES if name != "session03"]
        assert b"Secret of session03" not in everything_in(store)
        assert not pack.exists()
        pack.write_bytes(backup)
