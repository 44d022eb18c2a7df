select *
from run_deltas
where study = $study
