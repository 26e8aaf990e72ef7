subdir('clocks')
subdir('explain')
analyzer = static_library('reef-analyzer', clock_sources, explain_sources, 'print_explanation.c',
  'print_notes.c',
  'allocation_map.c', 'allocation_tables.c', 'allocations.c', 'analyze.c', 'balance.c', 'call_sites.c', 'call_tree.c',
  'collectives.c', 'counters.c', 'files.c', 'flow_tally.c', 'flows.c', 'geometry.c', 'gpu_use.c', 'histogram.c',
  'hotspots.c', 'kernels.c', 'last_calls.c', 'links.c', 'match_collectives.c', 'match_messages.c', 'messages.c',
  'nccl.c', 'pairing.c', 'parallel_regions.c', 'print_csv.c', 'print_hotspots.c', 'print_json.c', 'print_table.c',
  'print_text.c', 'print_trouble.c', 'ranks.c', 'regions.c', 'run.c', 'shorten.c', 'spans.c', 'spread.c',
  'staging.c', 'stalls.c', 'stuck.c', 'stuck_outside.c', 'table.c', 'teams.c', 'unfinished.c', 'wait_graph.c',
  'wait_reasons.c', 'words.c',
  'diff/diff.c', 'diff/print.c', 'diff/setup.c', 'diff/times.c', 'lists.c', 'outliers.c', 'setup.c',
  'screen.c', 'stragglers.c',
  dependencies: [symbols_dep, jansson_dep])
analyzer_dep = declare_dependency(link_with: analyzer, dependencies: [symbols_dep, jansson_dep, m_dep])
