explain_sources = files(
  'accounts.c', 'activity.c', 'advice.c', 'advice_copies.c', 'advice_host.c', 'advice_kernels.c', 'advice_mpi.c', 'blame.c',
  'blocking.c', 'change.c', 'critical_path.c', 'division.c', 'efficiency.c', 'evidence.c', 'explain.c',
  'glimpses.c', 'gpu_holdups.c', 'habits.c', 'holdups.c', 'launches.c', 'ledgers.c', 'path.c', 'periods.c', 'polling.c',
  'replay.c', 'story.c', 'trail.c', 'trail_threads.c', 'wait_causes.c', 'waits.c', 'walk.c', 'what_if.c')
