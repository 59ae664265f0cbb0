# A tag's archives, checksums, SBOMs and image. hack/publish.sh adds the chart and the manifests.
version: 2
project_name: helmlatch

# A build for each platform, since a list of targets cannot depend on PLATFORMS.
builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ not (contains (envOrDefault "PLATFORMS" "linux/amd64") "linux/amd64") }}'
    main: ./cmd/helmlatch
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ['-s -w -X main.version={{ envOrDefault "VERSION" .Tag }}']
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ not (contains (envOrDefault "PLATFORMS" "linux/arm64") "linux/arm64") }}'
  - <<: *build
    id: darwin-amd64
    targets: [darwin_amd64]
    skip: '{{ not (contains (envOrDefault "PLATFORMS" "darwin/amd64") "darwin/amd64") }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ not (contains (envOrDefault "PLATFORMS" "darwin/arm64") "darwin/arm64") }}'
  - <<: *build
    id: windows-amd64
    targets: [windows_amd64]
    skip: '{{ not (contains (envOrDefault "PLATFORMS" "windows/amd64") "windows/amd64") }}'
  - <<: *build
    id: windows-arm64
    targets: [windows_arm64]
    skip: '{{ not (contains (envOrDefault "PLATFORMS" "windows/arm64") "windows/arm64") }}'
  # The same program, under the name that Flux looks for in an archive.
  - <<: *build
    id: plugin
    binary: flux-helmlatch
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    skip: '{{ isEnvSet "PLATFORMS" }}'

snapshot:
  version_template: '{{ trimprefix (envOrDefault "VERSION" .Summary) "v" }}'

# hack/download.sh knows these names, and the catalogue of Flux's plugins prescribes the last two.
archives:
  - &archive
    id: command
    ids: [linux-amd64, linux-arm64, darwin-amd64, darwin-arm64, windows-amd64, windows-arm64]
    name_template: "helmlatch_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README.md]
    format_overrides:
      - {goos: windows, formats: [zip]}
  - <<: *archive
    id: plugin
    ids: [plugin]
    name_template: "flux-helmlatch_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
checksum:
  name_template: "flux-helmlatch_{{ .Version }}_checksums.txt"

sboms:
  - artifacts: archive

# The checksums cover the archives and their SBOMs.
signs:
  - cmd: cosign
    artifacts: checksum
    signature: "${artifact}.sigstore.json"
    args: [sign-blob, --yes, "--bundle=${signature}", "${artifact}"]

kos:
  - build: linux-amd64
    # This field takes no template, so make release puts BASE_IMAGE here.
    base_image: BASE_IMAGE
    bare: true # The image is KO_DOCKER_REPO, with nothing appended.
    platforms: [linux/amd64, linux/arm64]
    tags: ["{{ .Tag }}"]
    # A number, so that the kubelet can verify runAsNonRoot.
    user: "65532:65532"
    creation_time: "{{ .CommitTimestamp }}"
    labels:
      org.opencontainers.image.source: https://github.com/helmlatch/helmlatch
      org.opencontainers.image.licenses: Apache-2.0
      org.opencontainers.image.version: "{{ .Tag }}"

docker_signs:
  - artifacts: manifests
    args: [sign, --yes, "${artifact}"] # ko names it by its digest.

release:
  # A registry is all that a rehearsal has.
  disable: '{{ not (isEnvSet "GITHUB_TOKEN") }}'
  prerelease: auto
