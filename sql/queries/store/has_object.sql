select table_name
from information_schema.tables
where table_schema = 'internal' and table_name = $name and (table_type = 'VIEW') = ($kind = 'view')
