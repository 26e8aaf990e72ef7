executable('generate', 'events.c', 'gpu_events.c', 'main.c', 'process.c', 'schedule.c',
  link_with: trace_writer,
  dependencies: [archive_dep, common_dep, m_dep])
