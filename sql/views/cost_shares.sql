-- grain: one session and one thing paid for. An allocation that sums to the bill
-- key: session_id, source
create or replace view main.cost_shares as
select
    session_id,
    source,
    internal.sum_usd(cost_usd) as cost_usd
from internal.request_shares
group by session_id, source;

comment on view main.cost_shares is 'One thing that one session paid for. The shares add up to the bill';
comment on column main.cost_shares.session_id is 'The session that paid';
comment on column main.cost_shares.source is
'prefix, prompts, output, rebuilds, summary, inherited, advisor, declined, unrecorded, a bucket, or mcp:SERVER';
comment on column main.cost_shares.cost_usd is 'What it cost when written and at every later read';
