executable('dump', 'dump.c', dependencies: [read_dep, jansson_dep])
executable('side_by_side', 'side_by_side.c', dependencies: read_dep)
executable('three_ways', 'three_ways.c', dependencies: archive_dep)
if mpi_dep.found()
  executable('exchange', 'exchange.c', dependencies: mpi_dep, build_by_default: false)
endif
