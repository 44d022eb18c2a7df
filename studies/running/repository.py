"""The user's repository, which is only read, and the copies that runs work in."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from ...models.errors import CostreplayError, InputError

# The user's hooks and file monitors have no business in a copy.
_GIT = ("git", "--no-optional-locks", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
_CACHES = re.compile(rb"(?:^|/)(?:__pycache__|\.\w*_?cache)/")
GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class Repository(NamedTuple):
    root: Path
    # The folder within it where runs start.
    inner: str
    commit: str

    @classmethod
    def find(cls, folder: Path, commit: str) -> "Repository":
        root = root_of(folder)
        inner = _git(folder, "rev-parse", "--show-prefix").decode().removesuffix("\n")
        try:
            found = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}").decode().strip()
        except CostreplayError as error:
            which = (
                "yet. Each run starts from a commit, so commit your files first" if commit == "HEAD" else repr(commit)
            )
            raise InputError(f"{root} has no commit {which}") from error
        repository = cls(root, inner, found)
        if inner and not repository.holds(folder):
            raise InputError(f"the commit {found[:7]} has no folder {inner}")
        return repository

    def has_changes(self) -> bool:
        return bool(_git(self.root, "status", "--porcelain", "--untracked-files=no"))

    def holds(self, path: Path) -> bool:
        """Whether the commit has this file or folder."""
        if not (path := path.resolve()).is_relative_to(self.root):
            return False
        return bool(_git(self.root, "ls-tree", self.commit, "--", path.relative_to(self.root).as_posix()))

    def text_of(self, path: str) -> str:
        """Of a file in the folder where runs start; empty if there is none."""
        return _git(self.root, "cat-file", "blob", f"{self.commit}:{self.inner}{path}", may_fail=True).decode(
            errors="replace"
        )

    def files_at_top(self) -> list[str]:
        return _git(self.root, "ls-tree", "-z", "--name-only", self.commit).decode(errors="replace").split("\0")[:-1]

    def write_template(self, folder: Path) -> None:
        """It has no remote to push to, and no later commit or other branch to find an answer in."""
        folder.mkdir()
        _git(folder, "init", "--quiet", "--template=", *_format_of(self.commit))
        _git(folder, "fetch", "--quiet", "--no-tags", "--update-shallow", self.root.as_uri(), self.commit)
        (folder / ".git" / "FETCH_HEAD").unlink(missing_ok=True)
        _git(folder, "checkout", "--quiet", "-B", "main", self.commit)


class Copy:
    """What changes in it is tracked outside it, since the agent may commit, or remove `.git`."""

    def __init__(self, repository: Repository, template: Path, folder: Path) -> None:
        self.root, self._tracker = folder / (repository.root.name or "repo"), folder / ".tracker"
        self.folder = self.root / repository.inner
        shutil.copytree(template, self.root, symlinks=True)
        _git(folder, "init", "--quiet", "--bare", "--template=", *_format_of(repository.commit), str(self._tracker))
        (self._tracker / "objects" / "info" / "alternates").write_bytes(os.fsencode(template / ".git" / "objects"))
        self._track("read-tree", repository.commit)

    def state(self) -> str:
        # A nested repository with no commit cannot be added, and must not cost the rest.
        self._track("add", "--all", "--ignore-errors", may_fail=True)
        return self._track("write-tree").decode().strip()

    def changes_since(self, state: str) -> bytes:
        self.root.mkdir(exist_ok=True)
        return self._track("diff-tree", "--patch", "--binary", state, self.state())

    def is_all_in_diff(self, since: float) -> bool:
        """Whether nothing has changed since then that a diff leaves out: commits, or ignored files but caches."""
        ignored = self._track("ls-files", "-z", "--others", "--ignored", "--exclude-standard").split(b"\0")[:-1]
        paths = [self.root / os.fsdecode(name) for name in ignored if not _CACHES.search(name)]
        paths += [self.root / ".git" / "HEAD", *(self.root / ".git" / "refs").rglob("*")]
        return all(os.path.lexists(path) and path.lstat().st_mtime < since for path in paths)

    def apply(self, diff: Path) -> bool:
        try:
            return diff.stat().st_size == 0 or self._track("apply", "--whitespace=nowarn", str(diff)) == b""
        except (CostreplayError, OSError):
            return False

    def _track(self, *arguments: str, may_fail: bool = False) -> bytes:
        return _git(self.root, f"--git-dir={self._tracker}", f"--work-tree={self.root}", *arguments, may_fail=may_fail)


def root_of(folder: Path) -> Path:
    if shutil.which("git") is None:
        raise InputError("git is needed to copy the repository, and is not on PATH")
    if not os.path.isdir(folder):  # noqa: PTH112 (never raises)
        raise InputError(f"{folder} is not a folder")
    try:
        return Path(_git(folder, "rev-parse", "--show-toplevel").decode().removesuffix("\n"))
    except (CostreplayError, OSError) as error:
        # Git has other reasons to refuse, such as a repository that belongs to another user.
        cause = "" if "not a git repository" in str(error) else f" ({error})"
        raise InputError(
            f"{folder} is not in a git repository{cause}. A study needs the one that its tasks are about"
        ) from error


def _format_of(commit: str) -> list[str]:
    return ["--object-format=sha256"] * (len(commit) > 40)


def _git(folder: Path, *arguments: str, may_fail: bool = False) -> bytes:
    env = {name: value for name, value in os.environ.items() if name not in GIT_PLACES}
    done = subprocess.run(
        [*_GIT, *arguments],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
        start_new_session=True,
    )
    if done.returncode and not may_fail:
        raise CostreplayError(f"git failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
