"""Which prompts could be tasks, and the text that tells each from every other prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import chain, pairwise
from statistics import median_low

from ...models.secret_values import MASK
from ...models.secrets import mask
from ..texts import folded

# What people say between tasks. A prompt made of nothing else steers the agent and asks for no work.
_CHATTER = re.compile(
    r"a|again|ahead|all|and|approved?|back|can|carry|changes?|commits?|continue|create|do|done|everything|fine|fix|for"
    r"|from|get|go|going|good|great|i|is|it|its|keep|left|lets?|lgtm|looks?|main|make|me|merge|next|nice|no|now|off|ok"
    r"|okay|on|open|perfect|please|pr|proceed|push|resume|retry|run|s|ship|so|sounds|stop|sure|tests?|thanks?|that|the"
    r"|them|then|these|this|to|try|up|we|where|with|work|works|y|yeah|yep|yes|you|your"
)
_FEWEST_WORDS = 3
_FEWEST_WORDS_OF_A_STEM = 5
_TEXT_WIDTHS = (40, 60, 90)


@dataclass(frozen=True)
class Turn:
    session_id: str
    project: str
    branch: str
    prompt: str
    started_at: datetime | None
    is_answered_prompt: bool
    is_selected: bool

    @cached_property
    def words(self) -> str:
        return folded(self.prompt)


def word_count(text: str) -> int:
    """Chinese, Japanese and Thai put no spaces between words; about two characters make one."""
    return len(text.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", text)) // 2


def could_be_task(turn: Turn) -> bool:
    if not turn.is_answered_prompt or re.match(r"/[\w:-]+( |$)", turn.words) or word_count(turn.words) < _FEWEST_WORDS:
        return False
    return not all(_CHATTER.fullmatch(word[0]) for word in re.finditer(r"\w+", turn.words))


def by_prompt(turns: list[Turn]) -> dict[str, list[Turn]]:
    """The turns of each prompt. One that only adds to the end of another, on other branches, is that other prompt."""
    exact: dict[str, list[Turn]] = defaultdict(list)
    for turn in turns:
        exact[turn.words].append(turn)
    groups: dict[str, list[Turn]] = {}
    stem = ""
    for words in sorted(exact):
        if word_count(stem) >= _FEWEST_WORDS_OF_A_STEM and _extends(words, stem) and _apart(groups[stem], exact[words]):
            groups[stem] += exact[words]
        else:
            stem, groups[words] = words, [*exact[words]]
    return groups


def _extends(words: str, stem: str) -> bool:
    # "Fix bug 12" does not add to "Fix bug 1".
    return words.startswith(stem) and not (stem[-1].isalnum() and words[len(stem)].isalnum())


def _apart(some: list[Turn], others: list[Turn]) -> bool:
    taken = {place for turn in some for place in (turn.branch, turn.session_id)}
    return not any(turn.branch in taken or turn.session_id in taken for turn in others)


def follow_ups(tasks: dict[str, list[Turn]], turns: list[Turn]) -> set[str]:
    """Prompts such as "now update the changelog", which come after one task and another in the same session."""
    task_of = {turn.words: name for name, given in tasks.items() for turn in given}
    sequence = [(turn.session_id, task_of[turn.words]) for turn in turns if turn.words in task_of]
    after: dict[tuple[str, str], set[str]] = defaultdict(set)
    for earlier, later in pairwise(sequence):
        if earlier[0] == later[0] and earlier != later:
            after[later].add(earlier[1])
    times = Counter(sequence)
    usual = median_low(times.values()) if times else 0
    return {place[1] for place, earlier in after.items() if len(earlier) > 1 and times[place] >= 2 * usual}


def telling_text(prompt: str, *rival_sets: Iterable[str]) -> str | None:
    """A short piece of the prompt that no rival contains, for the first set of rivals that allows one."""
    prompt = " ".join(prompt.split())
    for rivals in rival_sets:
        others = "\n".join(rivals)
        if prompt.casefold() not in others:
            # A manifest gets published, so a piece with no secret in it comes first.
            pieces = chain(
                (piece for part in mask(prompt).split(MASK) for piece in _pieces(part.strip()) if piece),
                _pieces(prompt),
            )
            return next(piece for piece in pieces if piece.casefold() not in others)
    return None


def _pieces(prompt: str) -> Iterator[str]:
    """Its start reads best. Prompts that share a long preamble differ further on."""
    for width in _TEXT_WIDTHS:
        yield _piece(prompt, 0, width)
    sentences = (gap.end() for gap in re.finditer(r"[.:?!] ", prompt))
    for start in (*sentences, *range(0, len(prompt), _TEXT_WIDTHS[0] // 2)):
        yield _piece(prompt, start, _TEXT_WIDTHS[1])
    yield prompt


def _piece(prompt: str, start: int, width: int) -> str:
    """Widened to whole words, where they are of a usual length."""
    end = prompt.find(" ", start + width, start + width + 20)
    before = prompt.rfind(" ", max(start - 20, 0), start + 1)
    return prompt[before + 1 if before >= 0 else start : end if end >= 0 else start + width + 20].strip()
