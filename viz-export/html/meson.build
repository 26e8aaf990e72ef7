page_sources = custom_target('page-sources',
  output: 'page_sources.c',
  depfile: 'page_sources.d',
  command: [find_program('embed.py'), meson.current_source_dir(), '@OUTPUT@', '@DEPFILE@'])
html = static_library('reef-html', page_sources,
  'arrows.c', 'curves.c', 'grid.c', 'json.c', 'labels.c', 'matrix.c', 'overlays.c', 'page.c', 'picture.c',
  'picture_read.c', 'region_tree.c', 'rows.c', 'tables.c',
  c_args: version_define,
  dependencies: [analyzer_dep, m_dep, otf2_headers, zlib_dep])
html_dep = declare_dependency(link_with: html, dependencies: [analyzer_dep, m_dep, zlib_dep])
