-- A piece gives way to a longer one that covers it, as when it ended in the middle of a line.
update pieces set is_superseded = true, load_number = $load_number
where
    piece_id in (
        select standing.piece_id
        from pieces as standing
        where not standing.is_superseded
        qualify standing.start_byte + standing.byte_count <= max(standing.start_byte + standing.byte_count) over (
            partition by standing.source_id
            order by standing.start_byte asc, standing.byte_count desc, standing.piece_id asc
            rows between unbounded preceding and 1 preceding
        )
    )
returning piece_id
