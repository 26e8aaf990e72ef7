read_library = shared_library('reeftrace-read', 'events.c', 'tables.c', 'trace.c',
  dependencies: analyzer_dep,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  soversion: '1',
  install: true)
read_dep = declare_dependency(link_with: read_library, include_directories: include_directories('../include'))

install_headers('../include/reeftrace/read.h', subdir: 'reeftrace')
prefix_from_libdir = '.'
foreach folder : get_option('libdir').split('/')
  prefix_from_libdir = prefix_from_libdir / '..'
endforeach
configure_file(input: 'reeftrace-read.pc.in', output: 'reeftrace-read.pc',
  configuration: {'version': meson.project_version(), 'includedir': get_option('includedir'),
    'prefix_from_libdir': prefix_from_libdir},
  install_dir: get_option('libdir') / 'pkgconfig')
