# Finds the CUDA toolkit. Tracing needs only CUPTI's headers; the examples and tests need nvcc.
toolkit = get_option('toolkit')
nvcc = find_program(toolkit != '' ? [toolkit / 'bin/nvcc'] : ['nvcc', '/usr/local/cuda/bin/nvcc'],
  required: get_option('cuda').disabled() ? get_option('cuda') : false)

cuda_homes = []
if toolkit != '' and not get_option('cuda').disabled()
  cuda_homes = [toolkit]
elif nvcc.found()
  # Called through a link, nvcc misses its own headers. A link to another name is a tool such as ccache.
  linked = run_command('readlink', '-f', nvcc.full_path(), check: true).stdout().strip()
  if fs.name(linked) == 'nvcc'
    nvcc = find_program(linked)
  endif
  # It may yet be a script, so ask where the real one lies.
  foreach line : run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: false).stderr().split('\n')
    if line.startswith('#$ _HERE_=')
      cuda_homes += [fs.parent(line.replace('#$ _HERE_=', ''))]
    endif
  endforeach
  # Debian keeps CUPTI in the prefix of the script.
  cuda_homes += [fs.parent(fs.parent(nvcc.full_path()))]
endif

machine = host_machine.cpu_family()
cuda_includes = []
cuda_library_folders = []
cupti_folder = ''
foreach home : cuda_homes
  cuda_includes = []
  cuda_library_folders = []
  foreach part : ['', 'extras/CUPTI', 'targets' / machine + '-linux', 'targets/sbsa-linux']
    include = home / part / 'include'
    if fs.is_dir(include) and include != '/usr/include'
      cuda_includes += ['-isystem' + include]
    endif
    foreach name : ['lib64', 'lib', 'lib' / machine + '-linux-gnu']
      folder = home / part / name
      if fs.is_dir(folder)
        cuda_library_folders += [folder]
      endif
      if cupti_folder == '' and fs.exists(folder / 'libcupti.so')
        cupti_folder = folder
      endif
    endforeach
  endforeach
  if cupti_folder != ''
    break
  endif
endforeach
if cupti_folder != '' and not cc.compiles('#include <cupti.h>\n_Static_assert(CUDA_VERSION >= 12000, "");',
    args: cuda_includes, name: 'cupti.h of CUDA 12 or later')
  cupti_folder = ''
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
