viz_export = static_library('reef-viz-export',
  'folded.c', 'llvm_profile.c', 'otf2_communicators.c', 'otf2_definitions.c', 'otf2_event_file.c', 'otf2_export.c',
  'otf2_files.c', 'otf2_mend.c', 'otf2_metrics.c', 'otf2_samples.c', 'otf2_staging.c', 'otf2_system.c',
  c_args: version_define,
  dependencies: [analyzer_dep, otf2_dep])
viz_export_dep = declare_dependency(link_with: viz_export, dependencies: [analyzer_dep, otf2_dep])
