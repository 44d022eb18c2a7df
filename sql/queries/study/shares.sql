select
    run_id,
    share,
    usd
from run_shares
where study = $study
order by run_id, share
