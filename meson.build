project('reeftrace', 'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=0.63',
  default_options: ['c_std=c17', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'])

cc = meson.get_compiler('c')
fs = import('fs')
root = include_directories('.')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
version_define = '-DREEF_VERSION="@0@"'.format(meson.project_version())

m_dep = cc.find_library('m')
dl_dep = cc.find_library('dl', required: false)
threads_dep = dependency('threads')
glib_dep = dependency('glib-2.0', version: '>=2.58', include_type: 'system')
jansson_dep = dependency('jansson', include_type: 'system')
otf2_dep = dependency('otf2', version: '>=3.0', include_type: 'system')
zstd_dep = dependency('libzstd', version: '>=1.4', include_type: 'system')
iberty_dep = cc.find_library('iberty', has_headers: 'libiberty/demangle.h')
libdw_dep = [dependency('libdw', version: '>=0.175', include_type: 'system'), dependency('libelf')]
zlib_dep = dependency('zlib', include_type: 'system')
zydis_dep = cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h', required: false)
if zydis_dep.found() and not cc.has_function('ZydisDecoderDecodeInstruction', dependencies: zydis_dep)
  zydis_dep = dependency('', required: false)
endif
dwarf_headers = libdw_dep[0].partial_dependency(compile_args: true, includes: true)
otf2_headers = otf2_dep.partial_dependency(compile_args: true, includes: true)
zstd_headers = zstd_dep.partial_dependency(compile_args: true, includes: true)
xxhash_headers = dependency('libxxhash', version: '>=0.8').partial_dependency(compile_args: true, includes: true)

# The collector takes only MPI's headers. Examples, tests and benchmarks link to Open MPI if it is there.
openmpi_dep = dependency('ompi-c', required: get_option('openmpi'), include_type: 'system')
mpich_dep = dependency('mpich', required: get_option('mpich'), include_type: 'system')
mpi_dep = openmpi_dep.found() ? openmpi_dep : mpich_dep
if not mpi_dep.found()
  warning('pkg-config finds neither Open MPI (ompi-c) nor MPICH (mpich): MPI calls will not be traced')
endif

# Each event passes through a dozen files of the reader and the analyzer, which GCC can then inline into one loop.
# The objects keep their machine code too, so any archiver and linker will do.
across_files = []
if cc.get_id() == 'gcc' and get_option('optimization') in ['2', '3'] and get_option('b_sanitize') == 'none'
  if cc.links('int main(void) { return 0; }', args: ['-flto=auto', '-ffat-lto-objects'], name: 'link-time optimization')
    across_files = ['-flto=auto', '-ffat-lto-objects', '-DREEF_LINKS_INLINE']
  endif
endif

subdir('meson/cuda')
subdir('meson/rpath')
subdir('archive')
subdir('common')
subdir('tracer')
subdir('symbols')
subdir('analyzer')
subdir('viz-export')
subdir('viz-export/html')
subdir('api')
subdir('cli')
subdir('packaging')
if get_option('examples')
  subdir('examples/interpreter')
  subdir('examples/jacobi')
  subdir('examples/reading')
  subdir('examples/scc')
endif
if get_option('tests')
  subdir('tests')
  subdir('bench')
endif

summary({
  'Open MPI': openmpi_dep.found(),
  'MPICH': mpich_dep.found(),
  'CUDA': cupti_folder != '' ? cupti_folder : 'missing: no CUPTI of CUDA 12 or later; set -Dtoolkit=DIR to trace GPUs',
  'Loops in x86-64 code': zydis_dep.found() ? true : 'missing: no Zydis 4',
}, section: 'Traces', bool_yn: true)
