trace_writer = static_library('trace-writer', 'trace_writer.c', dependencies: archive_dep)

executable('simulate', 'simulate.c', link_with: trace_writer, dependencies: archive_dep)
executable('relocate', 'relocate.c', link_with: trace_writer, dependencies: archive_dep)
executable('codec-properties', 'codec_properties.c', dependencies: [archive_dep, otf2_dep])
executable('mirror-properties', 'mirror_properties.c', objects: tracer.extract_objects('core/mirror.c'),
  dependencies: archive_dep)
executable('analyzer-properties', 'analyzer_properties.c', dependencies: analyzer_dep)

fuzz_dependencies = [analyzer_dep, common_dep, viz_export_dep]
fuzz_target = static_library('fuzz-target', 'fuzz.c', 'fuzz_archives.c',
  link_with: trace_writer, dependencies: fuzz_dependencies)
if cc.get_id() == 'clang'
  executable('fuzz', link_whole: fuzz_target, link_args: '-fsanitize=fuzzer', dependencies: fuzz_dependencies,
    build_by_default: false)
endif
