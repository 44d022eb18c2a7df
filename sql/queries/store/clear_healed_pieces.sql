-- A lost piece is written anew when its source is read again, or its bundle merged again.
delete from files
where
    stamp in ('damaged', 'missing')
    and parse_filename(path, true, 'both_slash') in (
        select printf('%016x', pieces.piece_id) from pieces
        where pieces.load_number = $load_number
    )
