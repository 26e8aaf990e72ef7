library_from_bindir = '..' / get_option('libdir')
reeftrace = executable('reeftrace', 'analyze.c', 'command.c', 'export.c', 'main.c', 'run.c', 'what_if.c',
  'diff.c', 'request.c', 'output.c', 'progress_bar.c', 'unfinished.c',
  'doctor/doctor.c', 'doctor/gpu.c', 'doctor/mpi.c', 'doctor/node.c', 'doctor/probes.c', 'doctor/program.c',
  'doctor/trial.c', 'help.c',
  'archive_folder.c', 'export_timeline.c', 'pack.c', 'view_options.c',
  'open/open.c', 'open/reader.c', 'open/server.c', 'preload.c', 'launch.c',
  c_args: [version_define, '-DREEF_LIBRARY_FROM_BINDIR="@0@"'.format(library_from_bindir)],
  dependencies: [analyzer_dep, common_dep, dl_dep, html_dep, viz_export_dep],
  install_rpath: rpaths['command'],
  install: true)

# It goes into other people's readers, which have no sanitizer's runtime.
shared_module('reeftrace-open', 'open/shim.c',
  include_directories: root,
  dependencies: dl_dep,
  c_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
  gnu_symbol_visibility: 'hidden',
  install: true)

# The command loads one of these under a launcher, and so needs no MPI to start.
foreach name, library : {'openmpi': openmpi_dep, 'mpich': mpich_dep}
  if library.found()
    shared_module('reeftrace-' + name, 'mpi_module.c',
      include_directories: root,
      dependencies: library,
      gnu_symbol_visibility: 'hidden',
      install_rpath: rpaths[name],
      install: true)
  endif
endforeach
