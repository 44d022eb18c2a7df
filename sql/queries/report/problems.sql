-- The commonest kinds of problem in the whole store, each with its first example. Missing subagents are told apart.
select
    arg_min(path, (path, line, reason)) as path,
    first(line order by path, line) as line,
    arg_min(reason, (path, line, reason)) as reason,
    count(*) as problems,
    sum(count(*)) over () as all_problems
from problems
where not starts_with(problems.reason, 'the transcript of subagent ')
group by regexp_replace(problems.reason, '\d+', '', 'g')
order by count(*) desc, reason asc
limit $most
