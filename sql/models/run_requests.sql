-- grain: one request of one run, with what it would have cost had the run been alone, unpaused and on an empty cache
-- key: study, run_id, request_id
-- scope: view
with members as (
    select
        study_members.study,
        study_members.run_id,
        priced.*,
        placed.agent_id,
        placed.position,
        -- The conversation that the task was put to, as against the subagents that it started.
        placed.position is not null and (placed.agent_id is null or study_members.is_root) as is_root,
        paced.follows_compaction,
        paced.cache_state,
        paced.carried_tokens as carried_in_tokens,
        paced.gap_seconds,
        if(paced.miss_cause = 'idle', paced.rebuild_usd, 0) as idle_usd,
        coalesce(paced.miss_cause = 'idle', false) as is_idle_miss,
        case
            when priced.cache_write_5m_tokens + priced.cache_write_1h_tokens > 0
                then priced.cache_write_1h_tokens / (priced.cache_write_5m_tokens + priced.cache_write_1h_tokens)
            else if(paced.lifetime_seconds = 3600, 1, 0)
        end as share_1h
    from study_members
    inner join placed_requests as placed
        on
            study_members.session_id = placed.session_id
            and (study_members.turn_id is null or study_members.turn_id = placed.turn_id)
            and (study_members.agent_id is null or study_members.agent_id = placed.agent_id)
    inner join priced_requests as priced on placed.request_id = priced.request_id
    left join paced_requests as paced on placed.request_id = paced.request_id
),

carrying as (
    select
        *,
        if(position is null, null, count(position) over thread) as step,
        count(*) filter (where follows_compaction) over thread - first(follows_compaction::integer) over thread
            as compactions,
        if(
            agent_id is null and position is not null and compactions = 0,
            least(first(carried_in_tokens) over thread, context_tokens - input_tokens), 0
        ) as carried_tokens,
        context_tokens - input_tokens - carried_tokens as alone_cached_tokens
    from members
    window thread as (partition by study, run_id, session_id, agent_id order by position)
),

alone as (
    select
        *,
        case
            when step = 1 then 0
            -- A compaction replaces the context, so the request reads only what it really read.
            when follows_compaction then cache_read_tokens
            else least(lag(alone_cached_tokens) over thread, alone_cached_tokens)
        end as alone_read_tokens
    from carrying
    window thread as (partition by study, run_id, session_id, agent_id order by position)
),

rated as (
    -- Without what it carried, a request can fall into a cheaper tier.
    select
        alone.*,
        if(alone.is_fast, prices.fast_x, 1) * if(alone.is_us_only, prices.us_geo_x, 1) / 1e6 as per_token,
        per_token * prices.read as alone_read_rate,
        per_token * (prices.write_5m + alone.share_1h * (prices.write_1h - prices.write_5m)) as alone_write_rate,
        per_token * prices.output * alone.output_tokens as alone_output_usd,
        per_token * prices.input * alone.input_tokens + alone_read_rate * alone.alone_read_tokens
        + alone_write_rate * (alone.alone_cached_tokens - alone.alone_read_tokens) as alone_context_usd,
        alone.web_searches * prices.web_search as web_usd
    from alone
    left join model_names on alone.model = model_names.model
    left join prices
        on
            model_names.priced_as = prices.model
            and (prices.prompt_over = 0 or alone.context_tokens - alone.carried_tokens > prices.prompt_over)
            and (prices.before is null or alone.requested_at < prices.before)
    qualify row_number() over (partition by alone.study, alone.run_id, alone.request_id order by prices.rank desc) = 1
)

select
    * exclude (per_token, share_1h, carried_in_tokens),
    if(position is null, cost_usd, alone_output_usd + alone_context_usd + web_usd) as isolated_usd,
    carried_tokens * read_rate as carried_usd
from rated
