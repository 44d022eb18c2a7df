-- grain: one tool call of one run
-- key: study, run_id, tool_call_id
-- scope: view
select
    study_members.study,
    study_members.run_id,
    calls.*
from study_members
inner join bucketed_calls as calls on study_members.session_id = calls.session_id
left join placed_requests as placed on calls.request_id = placed.request_id
where
    (study_members.turn_id is null or study_members.turn_id = placed.turn_id)
    and (study_members.agent_id is null or study_members.agent_id = placed.agent_id)
