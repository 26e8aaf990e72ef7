if openmpi_dep.found()
  executable('late', 'late.c', include_directories: root, dependencies: openmpi_dep)
endif
executable('named', 'named.c', include_directories: root)
