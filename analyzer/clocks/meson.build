clock_sources = files('balance.c', 'channels.c', 'correct.c', 'evidence.c', 'findings.c', 'fit.c', 'mend.c', 'ordering_log.c',
  'replay.c', 'report.c', 'sign_file.c', 'sign_mail.c', 'signs.c', 'sittings.c', 'springs.c', 'uncertainty.c')
