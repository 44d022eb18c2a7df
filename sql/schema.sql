-- The tables that are loaded rather than computed. Any change to this file makes stores replay their archive.
create schema internal;
use internal;

create table pieces (
    piece_id bigint, source_id bigint, path text, label text, kind text, generation integer,
    start_byte bigint, byte_count bigint, digest text, first_line bigint, next_line bigint, is_complete boolean,
    modified_at timestamp, first_at timestamp, tags map (text, text), session_ids text[],
    -- Set by the load that brought the piece, or that replaced it with a longer one.
    load_number integer, is_superseded boolean
);

-- What each file looked like when it was last examined, so that an unchanged one is not opened.
create table files (path text, stamp text, kind text, problem text);

create table built (model text, fingerprint text, load_number integer);

-- One table for each row type of ingest/rows.py.
create table seen_responses (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    request_id bigint, request_name text,
    purpose text, model text, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint,
    cache_write_5m_tokens bigint, cache_write_1h_tokens bigint, output_bytes bigint, last_line bigint,
    ended_at timestamp, api_request_id text, request_ref text, stop_reason text, web_searches bigint,
    is_fast boolean, is_us_only boolean, miss_reason text, thread_key text, is_stream boolean, is_nested boolean,
    cwd text, git_branch text, client_version text
);

create table seen_calls (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    tool_call_id text, request_id bigint, tool_name text, signature bigint, command text, file_path text,
    agent_type text, agent_description text, agent_prompt text
);

create table seen_results (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    tool_call_id text, outcome text, result_bytes bigint, other_blocks bigint
);

create table seen_prompts (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    uuid text, kind text, prompt text, cwd text, git_branch text, client_version text
);

create table seen_marks (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    kind text, thread_key text, detail text
);

create table seen_inline_lines (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    uuid text, parent_uuid text, prompt text
);

create table seen_agents (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    agent_id text, tool_call_id text, agent_type text, status text, summary_tokens bigint, summary_tool_calls bigint
);

create table seen_cohort (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    kind text, names text[], agent_id text, detail text
);

create table seen_totals (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp,
    total_id text, kind text, reported_usd double,
    models struct(
        model text, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint,
        cache_write_1h_tokens bigint, web_searches bigint, reported_usd double
    )[],
    main_thread struct(
        model text, input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_write_tokens bigint,
        cache_write_1h_tokens bigint, web_searches bigint
    ),
    counter_started_at timestamp, ending text, duration_ms bigint, is_fast boolean, is_us_only boolean,
    api_duration_ms bigint, precision_usd double, client_version text, is_cumulative boolean
);

create table seen_problems (
    piece_id bigint, source_id bigint, line bigint, session_id text, logged_at timestamp, reason text
);

-- Filled from the price files and the rules in force.
create table prices (
    rank integer, model text, prompt_over bigint, before date, input double, output double, write_5m double,
    write_1h double, read double, fast_x double, us_geo_x double, web_search double
);

create table model_names (model text, priced_as text);

create table labels (signature bigint, bucket text, rule text, program text, is_partial boolean, is_known boolean);

-- Filled for a study each time it is compared. The figures are those that a table or a result file gives.
create table study_runs (
    study text, run_id integer, setting text, arm text, task text, rep text, passed boolean, discarded text,
    cost_usd double, reported_usd double, token_equiv double, tool_calls bigint,
    before_source_id bigint, after_source_id bigint
);

-- A run's requests: a whole session, one turn, or one subagent. `is_root` marks the subagent that is the run itself.
create table study_members (
    study text, run_id integer, session_id text, turn_id text, agent_id text, is_root boolean
);

-- A sum of floats depends on their order, which threads change. This one does not.
create macro sum_usd(amount) as sum(amount::decimal(30, 10))::double;

create macro seconds_between(earlier, later) as (epoch_ms(later) - epoch_ms(earlier)) / 1000;

create macro version_parts(version) as
list_transform(regexp_extract_all(version, '\d+'), lambda part: try_cast(part as integer));

-- Clients up to 2.1.133 count each `-p` run apart, keep their total at /clear, and price all writes as five-minute.
create macro is_old_client(version) as version_parts(version) <= [2, 1, 133];

-- Clients from 2.1.283 do none of that, and save their total whenever they exit. Those in between may do either.
create macro is_new_client(version) as version_parts(version) >= [2, 1, 283];

-- How far `/cost` text, which prints 1.2k, 3.4m or 5.6b, can be from a true count.
create macro printed_slack(tokens, precision_usd) as
case when precision_usd = 0 or tokens < 1e3 then 0 when tokens < 1e6 then 50 when tokens < 1e9 then 5e4 else 5e7 end;

-- Unlike `list_inner_product`, this lets a rate be unknown.
create macro priced_at(tokens, rates) as
list_sum(list_transform(list_zip(tokens, rates), lambda pair: pair[1] * pair[2]));

-- A result's input, output, cache-read and cache-write tokens over all models.
create macro token_counts(models) as [
    coalesce(list_sum(list_transform(models, lambda m: m.input_tokens)), 0),
    coalesce(list_sum(list_transform(models, lambda m: m.output_tokens)), 0),
    coalesce(list_sum(list_transform(models, lambda m: m.cache_read_tokens)), 0),
    coalesce(list_sum(list_transform(models, lambda m: m.cache_write_tokens)), 0)
];

create macro less_counts(whole, part) as list_transform(list_zip(whole, part), lambda pair: pair[1] - pair[2]);

create macro left_over(whole, part, other_part) as
greatest(whole - coalesce(part, 0) - coalesce(other_part, 0), 0)::bigint;
