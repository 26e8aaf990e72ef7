if mpi_dep.found()
  scc_sources = files('scc.c', 'search.c', 'tarjan.c')
  executable('scc-cpu', scc_sources, 'backend_cpu.c', dependencies: mpi_dep)

  if nvcc.found()
    executable('scc-cuda', scc_sources, nvcc_compile.process('backend_cuda.cu'), dependencies: [mpi_dep, cudart_dep])
  endif
endif
