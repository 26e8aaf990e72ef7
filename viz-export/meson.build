viz_export = static_library('reef-viz-export',
  'chosen_marks.c', 'clip.c', 'fit.c', 'folded.c', 'highlights.c', 'labels.c', 'llvm_profile.c', 'loose_collectives.c',
  'loose_ends.c', 'mark_source.c', 'sample_lane.c',
  'sampled_functions.c', 'view_messages.c',
  'otf2_communicators.c', 'otf2_definitions.c', 'otf2_event_file.c', 'otf2_events.c', 'otf2_excerpt.c',
  'otf2_excerpt_events.c', 'otf2_export.c', 'otf2_files.c', 'otf2_markers.c', 'otf2_mend.c', 'otf2_metrics.c',
  'otf2_properties.c', 'otf2_samples.c', 'otf2_system.c',
  'perfetto/details.c', 'perfetto/export.c', 'perfetto/packets.c', 'perfetto/slices.c', 'perfetto/tracks.c',
  c_args: version_define,
  dependencies: [analyzer_dep, m_dep, otf2_dep])
viz_export_dep = declare_dependency(link_with: viz_export, dependencies: [analyzer_dep, m_dep, otf2_dep])
