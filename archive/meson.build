# The writing half goes into other people's processes, so it needs nothing but libc and zstd.
archive_writer = static_library('reef-writer',
  'block.c', 'compress.c', 'definition.c', 'frame.c', 'identity.c', 'live.c', 'pages.c', 'records.c',
  'sample_block.c',
  include_directories: root,
  dependencies: [otf2_headers, xxhash_headers, zstd_headers],
  override_options: get_option('optimization') == '2' ? ['optimization=3'] : [],
  gnu_symbol_visibility: 'hidden',
  pic: true)
archive_writer_dep = declare_dependency(link_with: archive_writer, include_directories: root,
  dependencies: [otf2_headers, zstd_headers])

archive_reader = static_library('reef-reader',
  'clock.c', 'copy.c', 'courier.c', 'crew.c', 'definition_file.c', 'demangle.c', 'desk.c', 'error.c', 'event.c',
  'failure.c', 'families.c', 'folder.c', 'found.c', 'frame_file.c', 'frame_index.c', 'frame_list.c', 'frame_merge.c',
  'group.c', 'input.c', 'kept_names.c', 'keyed.c', 'lend.c', 'live_file.c', 'loader.c', 'location_mending.c',
  'location_reader.c', 'location_window.c', 'losses.c', 'nameless_file.c', 'parallel.c', 'progress.c', 'ranks.c',
  'recent.c', 'relay.c', 'retime.c', 'sample_reader.c', 'sampling.c', 'setup.c', 'shifts.c', 'stamps_ahead.c',
  'survey.c', 'team.c', 'timeline.c', 'trace.c', 'unify.c', 'unify_cpu.c', 'unify_gpu.c', 'unify_mpi.c',
  'unify_sampling.c', 'view.c',
  'plain/anchor.c', 'plain/batches.c', 'plain/cursor.c', 'plain/decode.c', 'plain/definition_callbacks.c',
  'plain/definitions.c', 'plain/dialect.c', 'plain/id_table.c', 'plain/import.c', 'plain/import_comms.c',
  'plain/import_contexts.c', 'plain/import_metrics.c', 'plain/import_names.c', 'plain/import_processes.c',
  'plain/import_system.c', 'plain/import_times.c', 'plain/local_definitions.c', 'plain/pack.c', 'plain/packed.c',
  'plain/packer.c', 'plain/samples.c', 'plain/source.c', 'plain/store.c', 'plain/store_index.c',
  'plain/store_reader.c',
  c_args: across_files,
  gnu_symbol_visibility: 'hidden',
  dependencies: [archive_writer_dep, glib_dep, iberty_dep])
archive_dep = declare_dependency(link_with: archive_reader,
  dependencies: [archive_writer_dep, glib_dep, iberty_dep, otf2_dep, zstd_dep])
