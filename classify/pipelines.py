"""Assembles a stream of words, redirects and operators into connected commands."""

from .commands import Command, Word

_PIPES = ("|", "|&")


class Pipelines:
    """Collects one sequence of pipelines, such as a script or the body of a loop."""

    def __init__(self, text: str) -> None:
        self.commands: list[Command] = []
        self.stage = Command()
        self._text = text
        self._group: list[Command] = []
        self._start: int | None = None
        self._end = 0

    def cover(self, start: int, end: int) -> None:
        """Notes that the next token of the current stage lies here; a line break before it starts a new one."""
        if self._start is not None and start > self._end:
            gap = self._text[self._end : start]
            if "\n" in gap and "\n" in gap.replace("\\\n", "").replace("\\\r\n", ""):
                self.end_stage()
        self.extend_to(start, end)

    def extend_to(self, start: int, end: int) -> None:
        if self._start is None:
            self._start = start
        self._end = end

    def add_group(self, commands: list[Command]) -> None:
        self._group += commands

    def redirect_output(self, operator: str, target: Word) -> None:
        if operator.endswith("&") and (target.value.isdigit() or target.value == "-"):
            if operator == "2>&":
                self.stage.writes = tuple(("&>", file) for _, file in self.stage.writes)
        elif operator.startswith(("&", "*")) or operator == ">&":
            self.stage.writes += (("&>", target),)
        else:
            self.stage.writes += (("2>" if operator.startswith("2") else ">", target),)

    def end_stage(self, operator: str = ";") -> None:
        if self._start is None:
            return
        last = stage = self.stage
        stage.text = self._text[self._start : self._end]
        if self._group:
            last = self._connect_group()
        else:
            self.commands.append(stage)
        self.stage = Command(piped_from=last if operator in _PIPES else None)
        self._start = None

    def _connect_group(self) -> Command:
        stage, group, self._group = self.stage, self._group, []
        if stage.has_stdin:
            heads = [command for command in group if not command.has_stdin]
            readers = [head for head in heads if any(word.value == "read" for word in head.words[:2])]
            for command in readers[:1] or heads:
                command.take_stdin_of(stage)
        last = group[-1]
        if stage.writes:
            last.writes += stage.writes
            last.text = stage.text
        self.commands += group
        return last
