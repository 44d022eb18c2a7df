"""Writes Codex's rollouts, line by line, as its clients do."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 6, 1, 18, tzinfo=UTC)
COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")


def timed_id(moment, number=0):
    digits = f"{round(moment.timestamp() * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{number:012x}"


class Rollout:
    """At the default model's rates, a million tokens cost $2.50 fresh, $0.25 cached and $15 as output."""

    def __init__(self, start=START, model="gpt-5.4", version="0.133.0", branch="main", **meta):
        self.id, self.now, self.model, self.records = timed_id(start), start, model, []
        self.total, self.info, self.calls = dict.fromkeys(COUNTS, 0), None, 0
        self.line("session_meta", id=self.id, cwd="/work/shop", cli_version=version, git={"branch": branch}, **meta)

    def line(self, kind, /, **payload):
        self.now += timedelta(milliseconds=10)
        timestamp = self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.records.append({"timestamp": timestamp, "type": kind, "payload": payload})
        return self

    def event(self, kind, /, **payload):
        return self.line("event_msg", type=kind, **payload)

    def item(self, kind, /, **payload):
        return self.line("response_item", type=kind, **payload)

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self

    def prompt(self, text):
        turn_id = timed_id(self.now, 1)
        self.event("task_started", turn_id=turn_id).line("turn_context", turn_id=turn_id, model=self.model)
        self.item("message", role="user", content=[{"type": "input_text", "text": text}])
        return self.event("user_message", message=text).repeat()

    def tier(self, name):
        return self.event("thread_settings_applied", thread_settings={"model": self.model, "service_tier": name})

    def count(self, fresh=1000, read=0, write=0, output=100, limits=None, record=None):
        usage = dict(zip(COUNTS, (fresh + read + write, read, write, output), strict=True))
        self.total = {name: self.total[name] + usage[name] for name in COUNTS}
        self.info = {"total_token_usage": self.total, "last_token_usage": usage}
        if record:
            self.line("token_usage_record", response_id=record, model="wrong", usage=usage)
        return self.event("token_count", info=self.info, rate_limits=limits)

    def repeat(self):
        return self.event("token_count", info=self.info)

    def call(self, name, given, result="Process exited with code 0\nOutput:\n", **more):
        self.calls += 1
        call_id = f"call_{self.id[:13].replace('-', '')}{self.calls:08}"
        kind, key = ("custom_tool_call", "input") if isinstance(given, str) else ("function_call", "arguments")
        self.item(kind, name=name, call_id=call_id, **{key: given if key == "input" else json.dumps(given)}, **more)
        return self.item(f"{kind}_output", call_id=call_id, output=result)

    def shell(self, command, **counts):
        return self.call("exec_command", {"cmd": command}).count(**counts)

    def reply(self, text="Done.", **counts):
        return self.item("message", role="assistant", content=[{"type": "output_text", "text": text}]).count(**counts)

    def fork(self, *, is_subagent=False):
        """It copies every line, with new times."""
        source = {"subagent": {"thread_spawn": {"parent_thread_id": self.id, "agent_role": "explorer"}}}
        meta = {"forked_from_id": self.id, "source": source if is_subagent else "cli"}
        child = Rollout(self.wait(5).now, self.model, self.records[0]["payload"]["cli_version"], **meta)
        for record in self.records:
            child.line(record["type"], **record["payload"])
        child.total, child.info = self.total, self.info
        return child

    def text(self):
        return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in self.records)

    def save(self, folder):
        path = Path(folder) / "2026" / "06" / "01" / f"rollout-2026-06-01T18-00-00-{self.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text())
        return path


def family():
    """A parent, its subagent, its fork and the fork's fork: five requests of 100 output tokens, and three calls."""
    parent = Rollout().prompt("PARENTSECRET one").shell("rg PARENTSECRET src").reply("PARENTSECRET two", read=1000)
    agent = parent.fork(is_subagent=True).prompt("Look around").shell("cat AGENTSECRET", fresh=2000)
    fork = parent.fork().prompt("Go on").shell("git status", fresh=3000)
    return parent, agent, fork, fork.fork().prompt("And on").reply(fresh=4000)
