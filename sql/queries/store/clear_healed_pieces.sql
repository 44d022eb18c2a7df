-- A damaged piece is written anew when its source is read again.
delete from files
where
    stamp = 'damaged'
    and parse_filename(path, true, 'both_slash') in (select printf('%016x', pieces.piece_id) from pieces)
