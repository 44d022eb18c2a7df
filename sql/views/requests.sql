-- grain: one billed API request
-- key: request_id
create or replace view main.requests as
select
    names.request_name as request_id,
    names.api_request_id,
    priced.session_id,
    placed.agent_id,
    placed.turn_id,
    priced.purpose,
    priced.requested_at,
    priced.model,
    priced.git_branch,
    priced.input_tokens,
    priced.output_tokens,
    priced.cache_read_tokens,
    priced.cache_write_5m_tokens,
    priced.cache_write_1h_tokens,
    priced.web_searches,
    priced.cost_usd,
    priced.has_placeholder as is_lower_bound,
    paced.gap_seconds,
    paced.waited_for,
    paced.person_seconds,
    paced.tool_seconds,
    paced.model_seconds,
    paced.lifetime_seconds as cache_lifetime_seconds,
    priced.client
from internal.priced_requests as priced
inner join internal.placed_requests as placed on priced.request_id = placed.request_id
inner join internal.request_names as names on priced.request_id = names.request_id
left join internal.paced_requests as paced on priced.request_id = paced.request_id;

comment on view main.requests is 'One billed API request';
comment on column main.requests.request_id is
'The response''s message id with its input, cache-read and cache-write counts';
comment on column main.requests.api_request_id is 'The id that the API gave the request, if the transcript has it';
comment on column main.requests.session_id is 'The session that first made the request';
comment on column main.requests.agent_id is 'The subagent; null on the main thread';
comment on column main.requests.turn_id is 'The prompt that led to it; null if no transcript has that prompt';
comment on column main.requests.purpose is
'turn, advisor, compaction, side, declined (tried before a fallback), refused (free), or remainder (from a -p result)';
comment on column main.requests.requested_at is
'UTC. The request''s start where the client records it, else its first line; null if unknown';
comment on column main.requests.model is 'As the transcript names it';
comment on column main.requests.git_branch is 'The branch checked out at the time';
comment on column main.requests.input_tokens is 'Input that was neither read from nor written to the cache';
comment on column main.requests.output_tokens is 'Output, thinking included';
comment on column main.requests.cache_read_tokens is 'Input read from the cache';
comment on column main.requests.cache_write_5m_tokens is 'Input written to the cache for five minutes, or by Codex';
comment on column main.requests.cache_write_1h_tokens is 'Input written to the cache for an hour';
comment on column main.requests.web_searches is 'Web searches billed with the request';
comment on column main.requests.cost_usd is 'At the prices in force; null if the model has no price';
comment on column main.requests.is_lower_bound is
'The output count may be a placeholder, so the true cost may be higher';
comment on column main.requests.gap_seconds is 'Since the start of the thread''s previous request';
comment on column main.requests.waited_for is 'Who took most of that gap: person, tool or model';
comment on column main.requests.person_seconds is 'The part of the gap spent waiting for the person';
comment on column main.requests.tool_seconds is 'The part of the gap spent waiting for tools and subagents';
comment on column main.requests.model_seconds is 'The part of the gap spent waiting for the model';
comment on column main.requests.cache_lifetime_seconds is
'The lifetime of the thread''s last cache write: 300 or 3600; null for Codex';
comment on column main.requests.client is 'claude-code or codex';
