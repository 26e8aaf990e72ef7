scenario = static_library('scenario', 'scenario.c')
executable('plain', 'plain.c', link_with: scenario, dependencies: threads_dep)

# These are preloaded into shells and launchers too, where a sanitizer's runtime would come too late.
unsanitized = ['b_sanitize=none']
shared_module('faulty_disk', 'faulty_disk.c', dependencies: dl_dep, override_options: unsanitized)
shared_module('allocator', 'allocator.c', dependencies: threads_dep, override_options: unsanitized)

if mpi_dep.found()
  foreach name : ['endings', 'hangs', 'habits', 'long_runs']
    executable(name, name + '.c', link_with: scenario, dependencies: [mpi_dep, threads_dep])
  endforeach
  shared_module('mpi_tool', 'mpi_tool.c', dependencies: mpi_dep, override_options: unsanitized)
endif
