-- Sessions that came under a label, and are counted under another or as the store's own.
with arrived as (
    select distinct
        label,
        unnest(session_ids) as session_id
    from pieces
    where label is not null
)

select
    arrived.label,
    places.label as counted_under,
    count(*) as sessions
from arrived
inner join session_places as places on arrived.session_id = places.session_id
where
    arrived.label is distinct from places.label
    and arrived.session_id in (select priced_requests.session_id from priced_requests)
group by all
order by all
