if mpi_dep.found()
  executable('mpi-calls', 'mpi_calls.c', dependencies: [mpi_dep, threads_dep])
  executable('empty-job', 'empty_job.c', dependencies: mpi_dep)
endif
if nvcc.found()
  executable('launch', nvcc_compile.process('launch.cu'), dependencies: [cudart_dep, m_dep], link_language: 'c')
endif
subdir('generator')
