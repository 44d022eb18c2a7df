-- Also runs on the database of an earlier release, so it names few columns.
select * from internal.pieces
where not is_superseded
