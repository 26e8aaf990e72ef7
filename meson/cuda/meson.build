# Finds the CUDA toolkit. Tracing needs only CUPTI's headers; the examples and tests need nvcc.
cuda_home = get_option('toolkit')
nvcc = find_program(cuda_home != '' ? [cuda_home / 'bin/nvcc'] : ['nvcc', '/usr/local/cuda/bin/nvcc'],
  required: get_option('cuda').disabled() ? get_option('cuda') : false)
if cuda_home == '' and nvcc.found()
  cuda_home = fs.parent(fs.parent(nvcc.full_path()))
endif

cuda_includes = []
cuda_library_folders = []
cupti_folder = ''
if cuda_home != '' and not get_option('cuda').disabled()
  machine = host_machine.cpu_family()
  foreach part : ['', 'extras/CUPTI', 'targets' / machine + '-linux', 'targets/sbsa-linux']
    include = cuda_home / part / 'include'
    if fs.is_dir(include) and include != '/usr/include'
      cuda_includes += ['-isystem' + include]
    endif
    foreach name : ['lib64', 'lib', 'lib' / machine + '-linux-gnu']
      folder = cuda_home / part / name
      if fs.is_dir(folder)
        cuda_library_folders += [folder]
      endif
      if cupti_folder == '' and fs.exists(folder / 'libcupti.so')
        cupti_folder = folder
      endif
    endforeach
  endforeach
  if not cc.compiles('#include <cupti.h>\n_Static_assert(CUDA_VERSION >= 12000, "");', args: cuda_includes,
      name: 'cupti.h of CUDA 12 or later')
    cupti_folder = ''
  endif
endif

if cupti_folder == '' and get_option('cuda').enabled()
  error('CUPTI was not found: name the CUDA toolkit with -Dtoolkit=DIR')
elif cupti_folder == ''
  message('CUPTI of CUDA 12 or later (cupti.h, libcupti.so) is missing or turned off: GPU work will not be traced')
endif
cupti_headers = declare_dependency(compile_args: cuda_includes)

# CUDA examples are of no use without CUPTI, and an older toolkit could not compile them.
if cupti_folder == ''
  nvcc = find_program('', required: false)
endif

if nvcc.found()
  nvcc_compile = generator(nvcc,
    output: '@BASENAME@.o',
    depfile: '@BASENAME@.d',
    arguments: ['-O2', '-g', '-Xcompiler', '-fPIE,-Wall,-Wextra', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  cudart_dep = declare_dependency(
    link_args: ['-lstdc++', '-lrt'],
    dependencies: [cc.find_library('cudart_static', dirs: cuda_library_folders), dl_dep, threads_dep])
endif
