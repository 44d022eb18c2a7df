-- grain: one line or file that was not fully read
-- key: path, line, reason
create or replace view main.ingest_problems as
select
    path,
    line,
    reason
from internal.problems;

comment on view main.ingest_problems is 'One line or file that was not fully read';
comment on column main.ingest_problems.path is 'The file';
comment on column main.ingest_problems.line is 'From 1; null where the whole file is concerned';
comment on column main.ingest_problems.reason is 'What was wrong';
