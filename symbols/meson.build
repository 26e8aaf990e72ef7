symbols_dependencies = [archive_dep, libdw_dep, zlib_dep, zydis_dep]
symbols = static_library('reef-symbols',
  'binary.c', 'call_sites.c', 'elf_file.c', 'flow_graph.c', 'instructions.c', 'keep.c', 'loops.c', 'names.c', 'source.c',
  'stacks.c', 'symbol_table.c',
  c_args: zydis_dep.found() ? ['-DREEF_WITH_ZYDIS'] : [],
  dependencies: symbols_dependencies)
symbols_dep = declare_dependency(link_with: symbols, dependencies: symbols_dependencies)
