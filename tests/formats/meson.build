openmp_dep = dependency('openmp', required: false)
if is_variable('fake_nccl') and has_nvtx and openmpi_dep.found() and openmp_dep.found()
  executable('sample', 'sample.c',
    c_args: ['-g', '-fdebug-prefix-map=' + meson.project_build_root() + '=/src/build'],
    include_directories: [root, include_directories('../../include')],
    dependencies: [cupti_headers, dl_dep, openmp_dep, openmpi_dep, threads_dep],
    link_with: [fake_gpu, fake_nccl])
endif
