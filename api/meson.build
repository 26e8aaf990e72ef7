read_library = shared_library('reeftrace-read', 'events.c', 'tables.c', 'trace.c',
  dependencies: analyzer_dep,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  soversion: '1',
  install_rpath: rpaths['reader'],
  install: true)
read_dep = declare_dependency(link_with: read_library, include_directories: include_directories('../include'))

install_headers('../include/reeftrace/read.h', subdir: 'reeftrace')
