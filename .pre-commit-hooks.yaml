- id: helmlatch
  name: helmlatch
  description: Check the dependencies between Flux HelmReleases
  entry: hack/pre-commit.sh check
  language: script
  # One file cannot be judged alone, and deleting one can break another, so the
  # hook checks the whole repository on every commit, with the settings of its
  # .helmlatch.yaml.
  pass_filenames: false
  always_run: true

- id: helmlatch-source
  name: helmlatch
  description: Check the dependencies between Flux HelmReleases with a helmlatch that pre-commit builds
  entry: helmlatch check
  language: golang
  pass_filenames: false
  always_run: true

- id: helmlatch-system
  name: helmlatch
  description: Check the dependencies between Flux HelmReleases with the helmlatch on PATH
  entry: helmlatch check
  language: system
  pass_filenames: false
  always_run: true
