-- A piece that ended in the middle of a line gives way to a longer one from the same byte.
update pieces set is_superseded = true, load_number = $load_number
where
    piece_id in (
        select standing.piece_id
        from pieces as standing
        where not standing.is_superseded
        qualify row_number() over (
            partition by standing.source_id, standing.start_byte
            order by standing.byte_count desc, standing.piece_id asc
        ) > 1
    )
returning piece_id
