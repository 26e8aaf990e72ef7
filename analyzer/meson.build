analyzer = static_library('reef-analyzer',
  'analyze.c', 'collectives.c', 'counters.c', 'flows.c', 'histogram.c', 'kernels.c', 'last_calls.c',
  'match_collectives.c', 'match_messages.c', 'messages.c', 'pairing.c', 'print_csv.c', 'print_json.c',
  'print_table.c', 'print_text.c', 'print_trouble.c', 'ranks.c', 'regions.c', 'run.c', 'shorten.c', 'spread.c',
  'stalls.c', 'stuck.c', 'table.c', 'wait_graph.c', 'wait_reasons.c', 'words.c',
  dependencies: [archive_dep, jansson_dep])
analyzer_dep = declare_dependency(link_with: analyzer, dependencies: [archive_dep, jansson_dep])
