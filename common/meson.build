common = static_library('reef-common', 'folder_pattern.c', 'launcher.c', 'quantity.c', 'settings.c', 'spelling.c',
  dependencies: archive_writer_dep,
  gnu_symbol_visibility: 'hidden',
  pic: true)
common_dep = declare_dependency(link_with: common, dependencies: archive_writer_dep)
