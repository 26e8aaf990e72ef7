# On a cluster, dependencies lie where the loader does not look, and meson forgets their folders when it installs.
# `rpaths` has the search path for each kind of target. A folder within our own prefix moves along with it.
linker_folders = []
foreach argument : get_option('c_link_args')
  if argument.startswith('-L/')
    linker_folders += argument.substring(2)
  endif
endforeach
if zydis_dep.found()
  # It has no file for pkg-config, and may have been found through LIBRARY_PATH.
  linker_folders += fs.parent(run_command(cc.cmd_array(), '-print-file-name=libZydis.so', check: true).stdout().strip())
endif
# otf2.pc only refers to this one.
otf2_backend = dependency('otf2-backend', required: false)
reader_libraries = [glib_dep, jansson_dep, otf2_backend, otf2_dep, zlib_dep, zstd_dep] + libdw_dep

multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
system_folders = []
foreach name : ['lib', 'lib64', 'lib' / multiarch]
  system_folders += ['/' + name, '/usr' / name]
endforeach

rpaths = {}
foreach kind, target : {
  'command': [get_option('bindir'), reader_libraries, linker_folders],
  'reader': [get_option('libdir'), reader_libraries, linker_folders],
  'collector': [get_option('libdir'), [zstd_dep], []],
  'openmpi': [get_option('libdir'), [openmpi_dep], []],
  'mpich': [get_option('libdir'), [mpich_dep], []],
}
  folders = target[2]
  foreach library : target[1]
    if library.found()
      folders += library.get_variable(pkgconfig: 'libdir', default_value: '')
    endif
  endforeach
  entries = []
  foreach folder : meson.is_cross_build() ? [] : folders
    is_needed = fs.is_absolute(folder)
    foreach system_folder : system_folders
      is_needed = is_needed and not fs.is_samepath(folder, system_folder)
    endforeach
    if is_needed and folder.startswith(get_option('prefix') / '')
      moving = '$ORIGIN'
      foreach step : target[0].split('/')
        moving = moving / '..'
      endforeach
      folder = moving / ('^' + folder).replace('^' + get_option('prefix') / '', '')
    endif
    if is_needed and folder not in entries
      entries += folder
    endif
  endforeach
  rpaths += {kind: ':'.join(entries)}
endforeach
