-- One MCP server that selected sessions mounted and none of them called.
with selected_sessions as (
    select distinct session_id from selected_requests
),

listed as (
    select
        session_id,
        kind,
        unnest(names) as name
    from seen_cohort
    where
        session_id in (select selected_sessions.session_id from selected_sessions)
        and (kind in ('offered-tools', 'loaded-tools', 'deferred-tools') or (kind = 'server' and detail = 'connected'))
),

mounted as (
    select
        session_id,
        kind,
        -- A tool's name spells its server's in fewer characters.
        if(kind = 'server', regexp_replace(name, '[^\w-]', '_', 'g'), regexp_extract(name, '^mcp__(.+?)__', 1))
            as server,
        if(kind = 'server', null, name) as tool_name
    from listed
    where kind = 'server' or starts_with(name, 'mcp__')
),

called as (
    select distinct mcp_server
    from counted_calls
    where mcp_server is not null and session_id in (select selected_sessions.session_id from selected_sessions)
)

select
    server,
    count(distinct session_id) as sessions,
    nullif(count(distinct tool_name), 0) as tools,
    case
        when bool_or(kind = 'loaded-tools') then 'loaded'
        when bool_or(kind = 'deferred-tools') then 'deferred'
    end as schemas
from mounted
where server != '' and server not in (select called.mcp_server from called)
group by server
order by sessions desc, tools desc, server asc
