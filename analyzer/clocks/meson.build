clock_sources = files('balance.c', 'channels.c', 'correct.c', 'evidence.c', 'fit.c', 'ordering_log.c', 'replay.c',
  'report.c', 'signs.c', 'sittings.c', 'uncertainty.c')
