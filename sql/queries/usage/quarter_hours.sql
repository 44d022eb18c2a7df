-- One model in one UTC quarter-hour: every zone's days begin on one, so Python can place these rows in any zone.
select
    case $by when 'label' then label when 'project' then coalesce(project_folder, project) end as group_name,
    model,
    min(requested_at) as first_at,
    max(requested_at) as last_at,
    count(*) filter (where purpose != 'remainder') as requests,
    sum(input_tokens) as input_tokens,
    sum(output_tokens) as output_tokens,
    sum(cache_write_5m_tokens + cache_write_1h_tokens) as cache_write_tokens,
    sum(cache_read_tokens) as cache_read_tokens,
    sum_usd(cost_usd) as cost_usd,
    count(*) - count(cost_usd) as unpriced_requests,
    bool_or(is_unsettled) as is_lower_bound
from selected_requests
-- A request on the very hour is kept apart: it opens that hour's day, but closes the block that ends then.
group by group_name, model, epoch_us(requested_at) // 900000000, epoch_us(requested_at) % 3600000000 = 0
order by first_at, model
