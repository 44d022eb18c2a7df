-- grain: one arm doing one task once, as of its study's last comparison
-- key: study, setting, arm, task, rep
create or replace view main.runs as
select * from internal.compared_runs;

comment on view main.runs is 'One arm doing one task once, as of its study''s last comparison';
comment on column main.runs.study is 'The path of its manifest';
comment on column main.runs.setting is 'Arms are compared only inside a setting';
comment on column main.runs.arm is 'As the manifest or the source names it';
comment on column main.runs.task is 'As the manifest or the source names it';
comment on column main.runs.rep is 'Which repeat';
comment on column main.runs.passed is 'Null if unknown';
comment on column main.runs.discarded is 'Why it enters no comparison; null if it does';
comment on column main.runs.cost_usd is 'As it ran, at the prices in force; null if any of its requests has no price';
comment on column main.runs.reported_usd is
'What the client said: the difference of two snapshots, its result, or a table''s column';
comment on column main.runs.paced_usd is 'Its cost without pauses: minus the rebuilds that they caused';
comment on column main.runs.isolated_usd is
'Its cost if it had run alone: in a new session, with an empty cache and no pauses';
comment on column main.runs.token_equiv is 'Input + 1.25 x cache writes + 0.1 x cache reads. A convention, not a price';
comment on column main.runs.cache_state is
'At its first request: warm, expired, cold, or shared (another session had warmed it)';
comment on column main.runs.tool_calls is 'Its tool calls, denied ones included';
