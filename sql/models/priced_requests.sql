-- grain: one billed request, or one remainder. Rates are USD per token, with speed and region applied
-- key: request_id
-- scope: session
with settled_sessions as (
    select session_id
    from remainders
    group by session_id
    having bool_and(is_whole_session)
),

billed as (
    select
        request_id,
        session_id,
        purpose,
        model,
        requested_at,
        git_branch,
        input_tokens,
        output_tokens,
        cache_read_tokens,
        cache_write_5m_tokens,
        cache_write_1h_tokens,
        web_searches,
        is_fast,
        is_us_only,
        stop_reason is null as is_lower_bound,
        input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens as context_tokens
    from responses
    union all by name
    select
        * exclude (priced_as, is_whole_session),
        -- Negative, so that it meets no response's id.
        -1 - (md5_number_lower(concat(session_id, ':', priced_as)) >> 1)::bigint as request_id,
        'remainder' as purpose,
        false as is_lower_bound,
        -- It sums many requests, so its size says nothing about their tier.
        null as context_tokens
    from remainders
    where
        input_tokens + output_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens
        + web_searches > 0
),

ranks as (
    select
        billed.request_id,
        max(prices.rank) as rank
    from billed
    inner join model_names on billed.model = model_names.model
    inner join prices on model_names.priced_as = prices.model
    where
        (prices.prompt_over = 0 or billed.context_tokens > prices.prompt_over)
        and (prices.before is null or billed.requested_at < prices.before)
    group by billed.request_id
),

rated as (
    select
        billed.*,
        prices.input,
        prices.output,
        prices.read,
        prices.write_5m,
        prices.write_1h,
        prices.web_search,
        if(billed.is_fast, prices.fast_x, 1) * if(billed.is_us_only, prices.us_geo_x, 1) / 1e6 as per_token
    from billed
    left join ranks on billed.request_id = ranks.request_id
    left join prices on ranks.rank = prices.rank
)

select
    * exclude (input, output, read, write_5m, write_1h, web_search, per_token),
    -- Whether a total that includes this request is itself too low: a result makes up for the placeholders.
    is_lower_bound and session_id not in (select settled_sessions.session_id from settled_sessions) as is_unsettled,
    input * per_token as input_rate,
    output * per_token as output_rate,
    read * per_token as read_rate,
    write_5m * per_token as write_5m_rate,
    write_1h * per_token as write_1h_rate,
    round(
        per_token * (
            input_tokens * input + output_tokens * output + cache_read_tokens * read
            + cache_write_5m_tokens * write_5m + cache_write_1h_tokens * write_1h
        ) + web_searches * web_search,
        10
    ) as cost_usd
from rated
