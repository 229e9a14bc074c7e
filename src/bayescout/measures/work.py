"""Work is counted in multiply-adds on one lane."""

WORK_PER_SECOND = 1e10  # on one core, roughly
UNIT_WORK = 0.03 * WORK_PER_SECOND  # between looks at the clock, and in one task for a thread
CLUSTER_UNIT_WORK = 0.5 * WORK_PER_SECOND  # in one task for a Dask worker, since each costs Dask about 15 ms
