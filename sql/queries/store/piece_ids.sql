select list(piece_id) as piece_ids from pieces
