tracer_args = []
tracer_sources = files(
  'core/background.c', 'core/buffers.c', 'core/claim.c', 'core/counters.c', 'core/guest.c', 'core/identity.c',
  'core/lookup.c', 'core/loss.c', 'core/map.c', 'core/output.c', 'core/polls.c', 'core/process.c', 'core/ranges.c',
  'core/reentry.c', 'core/regions.c', 'core/status.c', 'core/store.c', 'core/thread.c', 'core/ticks.c',
  'core/cancellation.c', 'core/facts.c', 'core/mirror.c', 'core/setup.c', 'core/variables.c', 'core/window.c',
  'cpu/call_sites.c', 'cpu/eh_frame.c', 'cpu/frame_rule.c', 'cpu/joins.c', 'cpu/loaded.c', 'cpu/modules.c',
  'cpu/peek.c', 'cpu/perf_counters.c', 'cpu/sample_log.c', 'cpu/sample_signal.c', 'cpu/sampler.c', 'cpu/signals.c',
  'cpu/standstills.c', 'cpu/threads.c', 'cpu/unwind.c', 'cpu/upkeep.c', 'cpu/usage.c',
  'core/spokesman.c',
  'cuda/injection.c', 'cuda/memory.c',
  'io/files.c', 'io/records.c', 'io/transfer.c', 'io/wrappers.c',
  'mpi/abandon.c', 'mpi/call.c', 'mpi/dispatch.c', 'mpi/handles.c', 'mpi/requests.c', 'mpi/unrecorded.c',
  'nccl/communicators.c', 'nccl/library.c', 'nccl/operations.c',
  'nvtx/nvtx.c', 'nvtx/texts.c',
  'openmp/gomp.c', 'openmp/ompt.c', 'openmp/runtimes.c', 'openmp/teams.c',
  'regions/address_map.c', 'regions/code.c', 'regions/filter.c', 'regions/functions.c', 'regions/kokkos.c',
  'regions/marks.c', 'regions/module.c')
if cupti_folder != ''
  tracer_args += '-DREEF_CUPTI_FOLDER="@0@"'.format(cupti_folder)
  tracer_sources += files('cuda/activity.c', 'cuda/arguments.c', 'cuda/call_table.c', 'cuda/calls.c',
    'cuda/devices.c', 'cuda/flush.c', 'cuda/lanes.c', 'cuda/library.c', 'cuda/loans.c', 'cuda/names.c',
    'cuda/operation.c', 'cuda/operation_events.c', 'cuda/origins.c', 'cuda/reserves.c', 'cuda/stalls.c',
    'cuda/translate.c', 'cuda/unified.c')
endif

flavours = []
foreach name, library : {'OPENMPI': openmpi_dep, 'MPICH': mpich_dep}
  if library.found()
    tracer_args += '-DREEF_WITH_' + name
    flavours += static_library('reef-' + name.to_lower(), 'mpi/abi/wrappers.c',
      dependencies: [archive_writer_dep, library.partial_dependency(compile_args: true, includes: true)],
      c_args: ['-fexceptions', '-g1'], # full debugging information for so many wrappers takes long to make
      gnu_symbol_visibility: 'hidden',
      pic: true)
  endif
endforeach

# A private copy of zstd cannot take the place of the version that the traced program brings.
private_zstd = cc.find_library('zstd', static: true, required: false,
  dirs: zstd_dep.get_variable(pkgconfig: 'libdir', default_value: '/usr/lib'))
if not private_zstd.found() or not cc.links('#include <zstd.h>\nvoid *f(void) { return ZSTD_createCCtx(); }',
    args: ['-shared', '-fPIC', '-Wl,--exclude-libs,ALL'], dependencies: [private_zstd, zstd_headers],
    name: 'static zstd in a shared library')
  private_zstd = zstd_dep
endif

tracer = shared_library('reeftrace', tracer_sources,
  c_args: tracer_args,
  link_with: flavours,
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,--gc-sections',
    '-Wl,--wrap=read,--wrap=pread64,--wrap=write,--wrap=pwrite64'],
  dependencies: [common_dep, cupti_headers, dwarf_headers, private_zstd, dl_dep, threads_dep],
  gnu_symbol_visibility: 'hidden',
  install_rpath: rpaths['collector'],
  install: true)

# A library of its own: preloaded, its entry points would take the place of those of the user's Kokkos tool.
shared_module('reeftrace-kokkos', 'regions/kokkos_tool.c',
  include_directories: root,
  dependencies: threads_dep,
  gnu_symbol_visibility: 'hidden',
  install: true)
install_headers('../include/reeftrace/regions.h', subdir: 'reeftrace')
