-- One example of each kind of problem.
select
    arg_min(path, (path, line)) as path,
    first(line order by path, line) as line,
    arg_min(reason, (path, line)) as reason,
    count(*) - 1 as others
from problems
group by regexp_replace(reason, 'subagent \S+|\d+', '', 'g')
order by others desc, reason asc
limit $most
