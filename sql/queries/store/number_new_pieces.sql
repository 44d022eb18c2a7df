update pieces set load_number = $load_number, is_superseded = false
where load_number is null
