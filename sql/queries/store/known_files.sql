select
    path,
    stamp,
    kind,
    problem
from files
