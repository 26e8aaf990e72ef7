if mpi_dep.found()
  jacobi_cpu = executable('jacobi-cpu', 'jacobi.c', 'backend_cpu.c', dependencies: [mpi_dep, m_dep])

  if nvcc.found()
    jacobi_cuda = executable(
      'jacobi-cuda',
      'jacobi.c',
      nvcc_compile.process('backend_cuda.cu'),
      dependencies: [mpi_dep, m_dep, cudart_dep],
    )
  endif
endif
