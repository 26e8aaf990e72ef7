executable('scripted', 'scripted.c', link_with: trace_writer, dependencies: archive_dep)
if not mpi_dep.found()
  subdir_done()
endif
executable('delays', 'delays.c', link_with: scenario,
  include_directories: include_directories('../survival', '../../include'),
  dependencies: [mpi_dep, dl_dep, threads_dep])
flaws_main = static_library('flaws-main', 'flaws_main.c', dependencies: mpi_dep)
executable('mpi-flaws', 'mpi_flaws.c', link_whole: flaws_main, dependencies: mpi_dep)
foreach name : nvcc.found() ? ['flaws', 'delays'] : []
  executable('gpu-' + name, nvcc_compile.process('gpu_' + name + '.cu'), link_whole: flaws_main,
    dependencies: [cudart_dep, m_dep, mpi_dep], link_language: 'c')
endforeach
