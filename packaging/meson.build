datadir = get_option('datadir')
facts = {'version': meson.project_version()}
foreach name : ['bindir', 'datadir', 'includedir', 'libdir', 'mandir']
  facts += {name: get_option(name)}
endforeach

# These find the prefix from their own folder.
foreach each : [
  ['reeftrace.pc.in', 'reeftrace.pc', get_option('libdir') / 'pkgconfig'],
  ['reeftrace.pc.in', 'reeftrace-read.pc', get_option('libdir') / 'pkgconfig'],
  ['modulefile.in', meson.project_version(), datadir / 'modulefiles/reeftrace'],
]
  steps_up = []
  foreach folder : each[2].split('/')
    steps_up += '..'
  endforeach
  configure_file(input: each[0], output: each[1], install_dir: each[2],
    configuration: facts + {'prefix_from_here': '/'.join(steps_up)})
endforeach

install_subdir('../docs', install_dir: datadir / 'doc/reeftrace')
install_data('../README.md', '../LICENSE', install_dir: datadir / 'doc/reeftrace')

if meson.is_cross_build()
  message('A cross build has no manual page and no completions: they are made from the output of --help')
  subdir_done()
endif
foreach each : [
  ['reeftrace.1.in', 'reeftrace.1', get_option('mandir') / 'man1'],
  ['completion.bash.in', 'reeftrace', datadir / 'bash-completion/completions'],
  ['completion.zsh.in', '_reeftrace', datadir / 'zsh/site-functions'],
  ['completion.fish.in', 'reeftrace.fish', datadir / 'fish/vendor_completions.d'],
]
  custom_target(input: each[0], output: each[1], install: true, install_dir: each[2],
    command: [find_program('generate.py'), reeftrace, meson.project_version(), '@INPUT@', '@OUTPUT@'],
    depend_files: 'usage.py',
    env: {'PYTHONDONTWRITEBYTECODE': '1'})
endforeach
