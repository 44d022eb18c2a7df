"""A project is its repository, and every output agrees on what that is."""

import json

import pytest
from builders import Transcript, costreplay, ingest, query

pytestmark = pytest.mark.slow

BY_PROJECT = "select project, round(sum(cost_usd), 6) from sessions group by 1"


def save(projects, *folders, **more):
    """A session of $1.50 in each."""
    for number, folder in enumerate(folders):
        Transcript(f"s{number}", cwd=str(folder), **more).prompt("Go").reply(output=100_000).save(projects)


def total(*arguments):
    return json.loads(costreplay("daily", "--json", *arguments).stdout)["totals"]["totalCost"]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["/w/shop/.claude/worktrees/otter", "/w/shop/.worktrees/me/fix/src"], {"/w/shop": 3}),
        (["/w/shop", "/w/shop/api/v2", "/w/shop/", "/w/shop-2"], {"/w/shop": 4.5, "/w/shop-2": 1.5}),
        (["C:\\code\\shop", "c:\\code\\shop\\.claude\\worktrees\\a", "c:/code/shop/api"], {"C:\\code\\shop": 4.5}),
        (["/home/ann", "/home/ann/shop", "/"], {"/home/ann": 1.5, "/home/ann/shop": 1.5, "/": 1.5}),
        (["/app", "/app/src", "D:\\shop", "D:\\shop\\src"], {"/app": 3, "D:\\shop": 3}),
        (["/root", "/root/a", "D:\\", "D:\\b"], {"/root": 1.5, "/root/a": 1.5, "D:\\": 1.5, "D:\\b": 1.5}),
        (["/mnt/c/Users/ann", "/mnt/c/Users/ann/a"], {"/mnt/c/Users/ann": 1.5, "/mnt/c/Users/ann/a": 1.5}),
        (["C:\\Users\\ann", "C:\\Users\\ann\\shop"], {"C:\\Users\\ann": 1.5, "C:\\Users\\ann\\shop": 1.5}),
    ],
)
def test_by_path(projects, store, folders, expected):
    save(projects, *folders)
    ingest(store, projects)
    assert dict(query(store, BY_PROJECT)) == expected


@pytest.mark.parametrize("branch", ["", "HEAD"])
def test_a_folder_that_is_no_repository_takes_in_none(projects, store, branch):
    save(projects, "/w/code", "/w/code/shop", branch=branch)
    ingest(store, projects)
    assert len(query(store, BY_PROJECT)) == 2


def test_the_disk_shows_what_paths_cannot(projects, store, tmp_path):
    for folder in ("shop/.git", "shop/api", "shop/vendored/.git", "beside"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "beside" / ".git").write_text(f"gitdir: {tmp_path}/shop/.git/worktrees/beside\n")
    save(projects, *(tmp_path / name for name in ("shop/api", "beside", "shop/vendored")))
    ingest(store, projects)
    assert dict(query(store, BY_PROJECT)) == {str(tmp_path / "shop"): 3, str(tmp_path / "shop" / "vendored"): 1.5}


def move(projects, before, after, *, deleted=(), is_copy=False):
    """Session s0 gets a transcript with the other folder in it."""
    old = next(projects.glob("*/s0.jsonl"))
    (new := projects / after.replace("/", "-") / old.name).parent.mkdir()
    new.write_text(old.read_text().replace(str(before), after))
    for name in [*deleted, *([] if is_copy else ["s0"])]:
        (old.parent / f"{name}.jsonl").unlink()


def test_a_folders_move_takes_its_deleted_sessions_along_but_no_later_ones(projects, store):
    save(projects, "/w/shop", "/w/shop", "/w/shop/.worktrees/a")
    assert total("-p", "shop") == 4.5
    move(projects, "/w/shop", "/w/stall", deleted=["s1", "s2"])
    assert total("-p", "/w/stall") == 4.5
    move(projects, "/w/stall", "/w/market")
    assert total("-p", "/w/market") == 4.5
    later = Transcript("later", cwd="/w/shop").prompt("Go").reply(output=100_000).save(projects)
    assert total("-p", "/w/shop") == 1.5
    later.unlink()
    costreplay("replay")
    assert dict(query(store, BY_PROJECT)) == {"/w/market": 4.5, "/w/shop": 1.5}
    assert "keeping 2 sessions from /w/shop" in costreplay("forget", "--project", "market", "--yes").stderr
    assert query(store, BY_PROJECT) == [("/w/shop", 4.5)]


@pytest.mark.parametrize("left", ["a transcript", "the original", "the folder"])
def test_one_session_moves_alone_if_anything_is_left(projects, store, tmp_path, left):
    shop = tmp_path / "shop"
    if left == "the folder":
        shop.mkdir()
    save(projects, shop, shop, shop)
    assert total() == 4.5
    move(projects, shop, "/w/blog", deleted=["s1", "s2"][left == "a transcript" :], is_copy=left == "the original")
    costreplay("export", tmp_path / "out", "--redact")
    costreplay("merge", tmp_path / "out", "--store", tmp_path / "team")
    assert dict(query(store, BY_PROJECT)) == {str(shop): 3, "/w/blog": 1.5}
    assert sorted(usd for _, usd in query(tmp_path / "team", BY_PROJECT)) == [1.5, 3]
    costreplay("forget", "--project", "blog", "--yes")
    assert query(store, BY_PROJECT) == [(str(shop), 3)]


def test_projects_whose_folders_have_one_name_stay_apart(projects):
    alike = ["/w/my-shop", "/w/my/shop", "/w/商店", "/w/博客"]
    save(projects, *alike, "/w/blog")
    grouped = json.loads(costreplay("daily", "-i", "--json").stdout)["projects"]
    assert {key: rows[0]["totalCost"] for key, rows in grouped.items()} == dict.fromkeys([*alike, "-w-blog"], 1.5)


def test_every_output_agrees(projects, store, tmp_path):
    save(projects, "/w/shop", "/w/shop/.claude/worktrees/otter", "/w/shop/blog", "/w/blog", "/other/blog")
    grouped = json.loads(costreplay("daily", "-i", "--json").stdout)["projects"]
    by_key = {key: rows[0]["totalCost"] for key, rows in grouped.items()}
    assert by_key == {"-w-shop": 4.5, "-w-blog": 1.5, "-other-blog": 1.5}
    assert [total(f"--project={name}") for name in ("shop", "/w/shop", "-w-shop", "otter", "blog")] == [4.5] * 3 + [
        1.5,
        3,
    ]
    assert "covers 2 projects" in costreplay("daily", "-p", "blog").stdout
    costreplay("report", "-o", tmp_path / "r.md")
    assert "| shop | \\$4.50" in (tmp_path / "r.md").read_text()
    costreplay("export", tmp_path / "out", "--redact")
    costreplay("merge", tmp_path / "out", "--store", tmp_path / "team")
    assert sorted(usd for _, usd in query(tmp_path / "team", BY_PROJECT)) == [1.5, 1.5, 4.5]
    costreplay("forget", "--project", "otter", "--yes")
    assert total("-p", "shop") == 3


def test_the_end_of_a_path_chooses_a_project_by_whole_parts(projects):
    save(projects, "/w/ann/shop", "/w/bob/shop", "C:\\Joann\\shop")
    assert [total("--project", name) for name in ("shop", "ann/shop", "joann/shop", "n/shop")] == [4.5, 1.5, 1.5, 0]
    assert costreplay("daily", "--by", "project").stdout == costreplay("daily", "--by", "repo").stdout
