executable('start-cuda', 'start_cuda.c', dependencies: dl_dep)

if cupti_folder != ''
  shared_library('cupti-replay', 'cupti_replay.c', dependencies: cupti_headers)
  shared_library('cupti-record', 'cupti_record.c',
    dependencies: [cupti_headers, cc.find_library('cupti', dirs: cupti_folder), dl_dep])
endif

if nvcc.found()
  executable('workload', nvcc_compile.process('workload.cu'), dependencies: [cudart_dep, m_dep], link_language: 'c')
endif
