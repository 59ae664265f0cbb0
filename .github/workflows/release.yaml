name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]
permissions:
  contents: read
jobs:
  ci:
    uses: ./.github/workflows/ci.yaml
  release:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
      # cosign signs with this workflow's identity, so there is no key to keep.
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install the release tools
        run: |
          micromamba create -q -y -p "$RUNNER_TEMP/tools" --override-channels -c conda-forge \
            goreleaser=2 cosign=3 syft=1 oras=1 kubernetes-helm=4
      - name: Publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
          REGISTRY: ${{ vars.REGISTRY }}
          BASE_IMAGE: ${{ vars.BASE_IMAGE }}
        run: |
          export PATH=$PATH:$RUNNER_TEMP/tools/bin
          : "${REGISTRY:?set this repository variable: see CONTRIBUTING.md}"
          # ko, cosign, oras and Helm all read Docker's credentials.
          docker login "${REGISTRY%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<< "$GITHUB_TOKEN"
          make release VERSION="$GITHUB_REF_NAME"
          gh release upload "$GITHUB_REF_NAME" dist/helmlatch.yaml
