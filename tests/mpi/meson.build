# Programs in other languages, and those for Open MPI 5, are compiled by the tests.
scenario_sources = files('collectives.c', 'communicators.c', 'failures.c', 'files.c', 'mpi_4.c', 'one_sided.c',
  'point_to_point.c', 'requests.c', 'scenario.c', 'threads.c')

foreach name, variant : {
  'openmpi': [openmpi_dep, []],
  'mpich': [mpich_dep, []],
  'mpich-large': [mpich_dep, ['-DLARGE_COUNTS']],
}
  if variant[0].found()
    executable('scenarios-' + name, scenario_sources,
      c_args: variant[1],
      dependencies: [variant[0], threads_dep],
      override_options: ['optimization=0'])
  endif
endforeach

if openmpi_dep.found()
  executable('joining', 'joining.c', dependencies: openmpi_dep)
  executable('late-rank', 'late_rank.c', dependencies: openmpi_dep)
  executable('callback', 'callback.c', dependencies: openmpi_dep)
endif

executable('other-mpi-user', 'other_mpi_user.c', link_with: shared_library('other-mpi', 'other_mpi.c'))
