changelog_filename_template: ../CHANGELOG.rst
changelog_filename_version_depth: 0
changes_file: changelog.yaml
changes_format: combined
keep_fragments: false
mention_ancestor: true
notesdir: fragments
output_formats: [md]
prelude_section_name: release_summary
prelude_section_title: Release Summary
sections:
  - [major_changes, Major Changes]
  - [minor_changes, Minor Changes]
  - [breaking_changes, Breaking Changes]
  - [deprecated_features, Deprecated Features]
  - [security_fixes, Security Fixes]
  - [bugfixes, Bugfixes]
title: fabricops.rdma
trivial_section_name: trivial
use_fqcn: true
