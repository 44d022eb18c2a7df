select count(*) as pieces from pieces
