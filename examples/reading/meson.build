executable('longest-call', 'longest_call.c', dependencies: read_dep)
