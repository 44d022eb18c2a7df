-- Stretches that the archive lacks in the middle of the latest version of a file.
with latest as (
    select
        path,
        start_byte,
        first_line,
        lag(start_byte + byte_count, 1, 0) over in_file as expected_byte,
        lag(next_line, 1, 1) over in_file as expected_line,
        generation = max(generation) over (partition by label, path) as is_latest
    from pieces
    where not is_superseded
    window in_file as (partition by source_id order by start_byte)
)

select
    path,
    expected_line as first_line
from latest
where is_latest and start_byte > expected_byte
order by path, start_byte
