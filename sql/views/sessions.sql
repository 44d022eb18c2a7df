-- grain: one session
-- key: session_id
create or replace view main.sessions as
select
    session_id,
    if(is_titled, title, left(title, 200)) as title,
    project,
    git_branch,
    client_version,
    label,
    started_at,
    ended_at,
    turns,
    requests,
    unpriced_requests,
    cost_usd,
    session_id in (
        select requests.session_id from internal.doubted_requests as requests
        where requests.is_lower_bound
        union all
        select coalesce(shortfalls.session_id, '') from internal.shortfalls
    ) as is_lower_bound,
    folder,
    client
from internal.costed_sessions;

comment on view main.sessions is 'One session';
comment on column main.sessions.session_id is 'As its client names it';
comment on column main.sessions.title is 'Its title, else the start of its first prompt';
comment on column main.sessions.project is 'The repository that it started in, or else the folder';
comment on column main.sessions.folder is 'The folder that it started in, which may be a worktree or a subfolder';
comment on column main.sessions.git_branch is 'The branch that it spent most requests on';
comment on column main.sessions.client_version is 'The last version of the client that ran it';
comment on column main.sessions.label is 'The label of the bundle that it came from; null for this store''s own';
comment on column main.sessions.started_at is 'UTC';
comment on column main.sessions.ended_at is 'UTC';
comment on column main.sessions.turns is 'The prompts that it was given';
comment on column main.sessions.requests is
'Its requests, with those of subagents, and without those that a fork copied';
comment on column main.sessions.unpriced_requests is 'Those of them that cost_usd leaves out';
comment on column main.sessions.cost_usd is 'At the prices in force; null if none of its requests has a price';
comment on column main.sessions.is_lower_bound is
'The true cost is higher: an output count, a subagent, a response or some requests are missing from the transcripts';
comment on column main.sessions.client is 'claude-code or codex';
