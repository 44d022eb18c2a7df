-- grain: one tool call of one run, as of its study's last comparison
-- key: study, setting, arm, task, rep, position
create or replace view main.run_calls as
select
    * replace (input::json as input),
    internal.base_of(bucket) as base_bucket
from internal.compared_calls;

comment on view main.run_calls is 'One tool call of one run, as of its study''s last comparison';
comment on column main.run_calls.study is 'With the next four columns, the run in `runs`';
comment on column main.run_calls.setting is 'As in `runs`';
comment on column main.run_calls.arm is 'As in `runs`';
comment on column main.run_calls.task is 'As in `runs`';
comment on column main.run_calls.rep is 'As in `runs`';
comment on column main.run_calls.discarded is 'Why the run enters no comparison; null if it does';
comment on column main.run_calls.position is 'Its place among the run''s calls, from 1';
comment on column main.run_calls.tool_call_id is 'Null where a table only names the tool, as are most other columns';
comment on column main.run_calls.session_id is 'As in `tool_calls`';
comment on column main.run_calls.agent_id is 'As in `tool_calls`';
comment on column main.run_calls.called_at is 'UTC';
comment on column main.run_calls.tool_name is 'As in `tool_calls`';
comment on column main.run_calls.mcp_server is 'As in `tool_calls`';
comment on column main.run_calls.command is 'As in `tool_calls`';
comment on column main.run_calls.path is 'As in `tool_calls`';
comment on column main.run_calls.pattern is 'As in `tool_calls`';
comment on column main.run_calls.input is 'As in `tool_calls`';
comment on column main.run_calls.bucket is 'Under the study''s rules';
comment on column main.run_calls.default_bucket is 'Under the default rules alone';
comment on column main.run_calls.rule is 'The rule that decided the bucket';
comment on column main.run_calls.outcome is 'As in `tool_calls`';
comment on column main.run_calls.is_forbidden is
'It is a forbidden call: its arm''s `forbid` covers it, or a part of its command';
comment on column main.run_calls.result_bytes is 'As in `tool_calls`';
comment on column main.run_calls.result_end is 'As in `tool_calls`';
comment on column main.run_calls.carry_usd is 'As in `tool_calls`. In a shared session, later tasks pay some of it';
comment on column main.run_calls.making_usd is 'As in `tool_calls`';
comment on column main.run_calls.base_bucket is 'As in `tool_calls`';
