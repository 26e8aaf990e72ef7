pairing_sources = files(
  'attendances.c', 'balance.c', 'backlog.c', 'ends.c', 'gatherings.c', 'gpu_sharing.c', 'gpu_use.c', 'last_calls.c',
  'message_letters.c', 'pairing.c', 'partners.c', 'reading_back.c', 'remains.c', 'scribe.c', 'series_answers.c', 'staging.c', 'stuck.c',
  'stuck_outside.c', 'unfinished.c', 'wait_graph.c', 'wait_reasons.c')
