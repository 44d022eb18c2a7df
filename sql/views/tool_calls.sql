-- grain: one tool call
-- key: tool_call_id
create or replace view main.tool_calls as
select
    calls.tool_call_id,
    names.request_name as request_id,
    calls.session_id,
    placed.agent_id,
    placed.turn_id,
    calls.called_at,
    calls.tool_name,
    calls.mcp_server,
    calls.command,
    calls.bucket,
    calls.rule,
    calls.is_partial,
    calls.outcome,
    calls.result_bytes,
    calls.carry_usd,
    calls.making_usd,
    calls.base_bucket,
    calls.path,
    calls.pattern,
    calls.input::json as input,
    calls.result_end,
    folders.client
from internal.costed_calls as calls
left join internal.session_folders as folders on calls.session_id = folders.session_id
left join internal.request_names as names on calls.request_id = names.request_id
left join internal.placed_requests as placed on calls.request_id = placed.request_id;

comment on view main.tool_calls is 'One tool call';
comment on column main.tool_calls.tool_call_id is
'The transcript''s tool-use id. If other responses use it too, `#` and a code for this one follow';
comment on column main.tool_calls.request_id is 'The request whose response made the call';
comment on column main.tool_calls.session_id is 'That request''s session';
comment on column main.tool_calls.agent_id is 'The subagent; null on the main thread';
comment on column main.tool_calls.turn_id is 'The prompt that led to it';
comment on column main.tool_calls.called_at is 'UTC';
comment on column main.tool_calls.tool_name is
'As the model called it. A script of Codex''s is named for the tool in it';
comment on column main.tool_calls.mcp_server is 'The server of an MCP tool';
comment on column main.tool_calls.command is 'The command given to a shell tool';
comment on column main.tool_calls.bucket is 'What the call does, under the rules in force';
comment on column main.tool_calls.rule is 'The rule that decided the bucket';
comment on column main.tool_calls.is_partial is 'Only part of the command could be parsed';
comment on column main.tool_calls.outcome is
'ok, error, denied (by a rule or hook), rejected (by the person), unavailable or unanswered';
comment on column main.tool_calls.result_bytes is 'The size of the result''s text; null without a result';
comment on column main.tool_calls.carry_usd is
'Its share of the bill: what its result cost when written and at every later read';
comment on column main.tool_calls.making_usd is
'The cost of the request that made it, shared equally among that request''s calls. It overlaps other calls'' carry_usd';
comment on column main.tool_calls.base_bucket is 'The bucket that it counts as: bash-search for bash-search/awk';
comment on column main.tool_calls.path is 'The file or folder that its input names; null for a shell command';
comment on column main.tool_calls.pattern is 'What a search tool looked for';
comment on column main.tool_calls.input is 'Its input, with each text cut to 300 characters and each list to 30 items';
comment on column main.tool_calls.result_end is 'The last 300 characters of the result''s text';
comment on column main.tool_calls.client is 'claude-code or codex';
