-- The rules that models share. Like a change to the schema, one here makes stores replay their archive.
-- A sum of floats depends on their order, which threads change. This one does not.
create macro sum_usd(amount) as sum(amount::decimal(30, 10))::double;

-- What a split, such as `bash-search/awk`, counts as.
create macro base_of(bucket) as split_part(bucket, '/', 1);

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

create macro each_of(listed) as unnest(string_split(listed, chr(0)));

-- The sum of some requests' dollars with its doubts: `Cost` in analysis/spend.py.
create macro summed_cost(amount, is_short) as {
    'usd': if(count(*) = 0, 0, sum_usd(amount)),
    'unpriced_requests': count(*) - count(amount),
    'is_lower_bound': coalesce(bool_or(is_short), false)
};

create macro added_costs(cost) as {
    'usd': sum_usd(cost.usd),
    'unpriced_requests': sum(cost.unpriced_requests),
    'is_lower_bound': bool_or(cost.is_lower_bound)
};

-- What some of `selected_requests` used: `Spend` there.
create macro summed_spend(purpose, input, output, written, read, amount, is_short, reasoning) as {
    'requests': count(*) filter (where purpose != 'remainder'),
    'input_tokens': coalesce(sum(input), 0),
    'output_tokens': coalesce(sum(output), 0),
    'cache_write_tokens': coalesce(sum(written), 0),
    'cache_read_tokens': coalesce(sum(read), 0),
    'cost': summed_cost(amount, is_short),
    'reasoning_tokens': coalesce(sum(reasoning), 0)
};

-- The last of a model's rates that applies, in USD per token. `PriceBook.cost` is the same rule in Python.
create macro rate_at(rates, moment, context_tokens, is_fast, is_us_only) as list_transform(
    list_filter(
        rates,
        lambda r: (r.prompt_over = 0 or context_tokens > r.prompt_over) and (r.before is null or moment < r.before)
    ),
    lambda r: list_transform([if(is_fast, r.fast_x, 1) * if(is_us_only, r.us_geo_x, 1) / 1e6], lambda x: {
        'input': r.input * x, 'output': r.output * x, 'read': r.read * x, 'write_5m': r.write_5m * x,
        'write_1h': r.write_1h * x, 'web_search': r.web_search
    })[1]
)[-1];

-- pricing/lifetimes.py has the same rule.
create macro lifetime_seconds(written_5m, written_1h) as
case when written_5m > 0 then 300 when written_1h > 0 then 3600 end;

create macro is_unfiltered() as concat(
    getvariable('since'), getvariable('until'), getvariable('project'), getvariable('branch'), getvariable('label'),
    getvariable('session_id')
) = '' and coalesce(getvariable('project'), getvariable('branch'), getvariable('label')) is null
and getvariable('models') is null and getvariable('client') is null;

create macro is_asked_for(name) as
lower(replace(getvariable('project')::text, '\', '/')) = lower(replace(name, '\', '/'));

-- Whole parts only: `shop` or `work/shop` for `/work/shop`.
create macro is_end_asked_for(path) as
ends_with(lower(replace(path, '\', '/')), '/' || lower(replace(getvariable('project')::text, '\', '/')));

-- A drive's letter has no case, and Windows takes either slash.
create macro plain_path(path) as regexp_replace(
    if(regexp_matches(path, '^[A-Za-z]:[/\\]'), upper(path[1]) || replace(path[2:], '/', '\'), path),
    '([^:/\\])[/\\]+$', '\1'
);

create macro without_worktree(path) as regexp_replace(path, '^(.+?)[/\\](?:\.claude[/\\]|\.)worktrees[/\\].*', '\1');

-- Homes are also seen through WSL's and Git Bash's names for a drive, and Windows' for a Linux system.
create macro is_home_or_above(path) as regexp_full_match(
    replace(path, '\', '/'),
    '(?i)(?:[a-z]:|(?:/mnt)?/[a-z]|//wsl[^/]*/[^/]+)?(?:/|/root|(?:/var|/usr|/export)?/(?:home|users)(?:/[^/]+)?)?'
);

-- What lies below a home is not part of it.
create macro is_within(path, folder) as path = folder
or (starts_with(path, folder) and path[length(folder) + 1] in ('/', '\') and not is_home_or_above(folder));

create macro project_folder_of(path) as nullif(regexp_extract(path, '.*[/\\]projects[/\\]([^/\\]+)[/\\]', 1), '');

-- More than any output shows. It ends between words, since half of a secret would not be recognised and masked.
create macro opening_of(words) as
if(length(words) <= 8000, words, regexp_replace(left(words, 8000), '[!-~]*$', '…'));
