subdir('clocks')
subdir('explain')
subdir('pairing')
subdir('store')
analyzer = static_library('reef-analyzer', clock_sources, explain_sources, pairing_sources, store_sources,
  'allocation_map.c', 'allocation_tables.c', 'allocations.c', 'analyze.c', 'call_sites.c', 'call_tree.c',
  'collectives.c', 'counters.c', 'files.c', 'flow_tally.c', 'flows.c', 'geometry.c', 'histogram.c', 'hotspots.c',
  'kernels.c', 'links.c', 'lists.c', 'match_messages.c', 'messages.c', 'nccl.c', 'needs.c', 'outliers.c',
  'parallel_regions.c', 'print_csv.c', 'print_explanation.c', 'print_hotspots.c', 'print_json.c', 'print_notes.c',
  'print_table.c', 'print_text.c', 'print_trouble.c', 'ranks.c', 'reading_pass.c', 'regions.c', 'run.c', 'screen.c',
  'setup.c', 'shorten.c', 'spans.c', 'spread.c', 'stalls.c', 'stragglers.c', 'table.c', 'teams.c', 'words.c',
  'diff/diff.c', 'diff/print.c', 'diff/setup.c', 'diff/times.c',
  c_args: across_files,
  gnu_symbol_visibility: 'hidden',
  dependencies: [symbols_dep, jansson_dep])
analyzer_dep = declare_dependency(link_with: analyzer, dependencies: [symbols_dep, jansson_dep, m_dep])
