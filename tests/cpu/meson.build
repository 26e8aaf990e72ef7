scenario_headers = include_directories('../survival')
foreach name : ['busy', 'hostile']
  executable(name, name + '.c', link_with: scenario, include_directories: scenario_headers,
    dependencies: [dl_dep, threads_dep])
endforeach
if mpi_dep.found()
  executable('standstill', 'standstill.c', link_with: scenario, include_directories: scenario_headers,
    dependencies: [mpi_dep, threads_dep])
endif

executable('unwinder', 'unwinder.c',
  objects: tracer.extract_objects('core/cancellation.c', 'core/guest.c', 'core/ticks.c', 'cpu/eh_frame.c',
    'cpu/frame_rule.c', 'cpu/loaded.c', 'cpu/modules.c', 'cpu/peek.c', 'cpu/unwind.c'),
  dependencies: [archive_writer_dep, dl_dep, m_dep, threads_dep, zstd_dep])
