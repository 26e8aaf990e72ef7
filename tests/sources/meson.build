# Programs that need another compiler or other flags are compiled by the tests.
foreach name : ['files', 'threads', 'usage']
  executable(name, name + '.c', include_directories: root, link_with: scenario, dependencies: threads_dep)
endforeach
executable('cancelled', 'cancelled.c', include_directories: root, link_with: scenario,
  dependencies: [threads_dep, dl_dep], export_dynamic: true)
