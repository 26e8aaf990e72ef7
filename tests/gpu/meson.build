if cupti_folder == ''
  subdir_done()
endif

fake_cupti = shared_library('fake-cupti', 'fake_cupti.c', dependencies: [cupti_headers, dl_dep, threads_dep])
fake_gpu = shared_library('fake-gpu', 'fake_gpu.c', dependencies: cupti_headers, link_with: fake_cupti)
executable('replay', 'replay.c', dependencies: [cupti_headers, threads_dep], link_with: fake_cupti)
executable('fake-stragglers', 'fake_stragglers.c', link_with: fake_gpu)
shared_library('cupti-record', 'cupti_record.c',
  dependencies: [cupti_headers, cc.find_library('cupti', dirs: cupti_folder), dl_dep])

has_nvtx = cc.has_header('nvtx3/nvToolsExt.h', dependencies: cupti_headers)
has_nccl = cc.has_header('nccl.h', dependencies: cupti_headers)
if has_nvtx
  executable('ranges', 'ranges.c', dependencies: [cupti_headers, dl_dep, threads_dep])
endif
if has_nvtx and mpi_dep.found()
  executable('fake-job', 'fake_job.c', dependencies: [cupti_headers, mpi_dep, dl_dep, threads_dep], link_with: fake_gpu)
endif
if has_nccl and mpi_dep.found()
  fake_nccl = shared_library('fake-nccl', 'fake_nccl.c', dependencies: cupti_headers, link_with: fake_gpu)
  executable('fake-nccl-calls', 'nccl_calls.c', c_args: '-DON_FAKE_GPU', dependencies: [cupti_headers, mpi_dep],
    link_with: [fake_gpu, fake_nccl])
endif

if not nvcc.found()
  subdir_done()
endif
foreach name : ['workload', 'endings', 'memory'] + (has_nvtx ? ['launches'] : [])
  executable(name, nvcc_compile.process(name + '.cu'), dependencies: [cudart_dep, m_dep], link_language: 'c')
endforeach
nccl_dep = cc.find_library('nccl', dirs: cuda_library_folders, required: false)
if mpi_dep.found()
  executable('aware', 'aware.c', dependencies: [cupti_headers, cudart_dep, mpi_dep])
  if has_nccl and nccl_dep.found()
    executable('nccl-calls', 'nccl_calls.c', dependencies: [cupti_headers, cudart_dep, mpi_dep, nccl_dep])
  endif
endif
