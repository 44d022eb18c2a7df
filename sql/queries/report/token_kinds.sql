with kinds as (
    select
        is_unsettled,
        unnest([
            'cache read', 'cache write, 5 minutes', 'cache write, 1 hour', 'output', 'uncached input', 'web search'
        ]) as kind,
        unnest([
            cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, output_tokens, input_tokens, web_searches
        ]) as amount,
        unnest([
            cache_read_tokens * read_rate,
            cache_write_5m_tokens * write_5m_rate,
            cache_write_1h_tokens * write_1h_rate,
            output_tokens * output_rate,
            input_tokens * input_rate,
            web_searches * $web_search_usd + 0 * cost_usd
        ]) as cost_usd
    from selected_requests
)

select
    kind,
    sum(amount) as amount,
    sum_usd(cost_usd) as cost_usd,
    count(*) - count(cost_usd) as unpriced_requests,
    kind = 'output' and bool_or(is_unsettled) as is_lower_bound
from kinds
where amount > 0
group by kind
order by cost_usd desc, kind asc
