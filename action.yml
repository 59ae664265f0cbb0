name: helmlatch
description: Check the dependencies between the Flux HelmReleases of a repository
branding:
  icon: link
  color: blue

inputs:
  paths:
    description: Files and folders to check, one a line. By default, every cluster of the repository.
    default: ""
  base:
    description: Commit or branch whose findings do not count. By default, the base of a pull request. An empty string reports every finding.
    default: ${{ github.event.pull_request.base.sha }}
  config:
    description: The file with the repository's settings. By default, .helmlatch.yaml at its root.
    default: ""
  policy:
    description: HelmReleasePolicy files, one a line, in place of those that the settings name.
    default: ""
  fail-on:
    description: The lowest severity that fails the step, error or warning.
    default: error
  charts:
    description: Fetch and render each release's chart, true or false. The charts and their renderings are then cached between runs, as builds always are.
    default: "false"
  args:
    description: Further arguments of helmlatch check, one a line, such as --var=CLUSTER=prod.
    default: ""
  sarif-file:
    description: Also write every finding, old ones included, to this file as SARIF.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .

outputs:
  markdown-file:
    description: A file with the findings and the plan, as in the job summary. Empty if the check could not run.
    value: ${{ steps.check.outputs.markdown-file }}

runs:
  using: composite
  steps:
    - id: release
      name: Download helmlatch
      shell: bash
      env:
        ACTION_PATH: ${{ github.action_path }}
        ACTION_URL: ${{ github.server_url }}/${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      # A branch or a commit has no release, and is built below.
      run: |
        if "$ACTION_PATH/hack/download.sh" "$ACTION_URL" "$ACTION_REF" "$RUNNER_TEMP/helmlatch-bin"; then
          echo "found=true" >> "$GITHUB_OUTPUT"
        else
          [ $? -eq 3 ]
        fi
    - id: source
      if: steps.release.outputs.found != 'true'
      name: Identify the source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        sum=$(find . -name '*.go' -o -name go.mod -o -name go.sum | LC_ALL=C sort | xargs cat | git hash-object --stdin)
        echo "sum=$sum" >> "$GITHUB_OUTPUT"
    - id: cache
      if: steps.release.outputs.found != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/helmlatch-bin
        key: helmlatch-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.sum }}
    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      name: Build helmlatch
      shell: bash
      working-directory: ${{ github.action_path }}
      run: go build -o "$RUNNER_TEMP/helmlatch-bin/" ./cmd/helmlatch
    # Saved before the check, since a job that fails saves no cache at its end.
    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/helmlatch-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    # A fork can read the cache, so charts go into it only if the input asks for them.
    - id: restored
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/helmlatch-cache${{ inputs.charts != 'true' && '/builds' || '' }}
        key: helmlatch-cache-newest
        restore-keys: helmlatch-cache-
    - id: check
      name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs go through the environment, where the shell cannot take them for code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CHARTS: ${{ inputs.charts }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        PR_BASE: ${{ github.event.pull_request.base.sha }}
        PR_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        PATH="$RUNNER_TEMP/helmlatch-bin:$PATH"
        args=("--fail-on=$INPUT_FAIL_ON" "--cache-dir=$RUNNER_TEMP/helmlatch-cache")
        add() {
          while read -r line; do
            if [ -n "$line" ]; then args+=("$1$line"); fi
          done <<< "$2"
        }
        if [ -n "$INPUT_BASE" ] && [ "$INPUT_BASE" = "$PR_BASE" ]; then
          # The event's base can be older than the one that GitHub merged into. cat-file shows parents in a shallow clone too.
          read -r first second <<< "$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | xargs)"
          if [ -n "$second" ] && [ "$second" = "$PR_HEAD" ]; then
            INPUT_BASE=$first
          else
            INPUT_BASE=$(git merge-base HEAD "$PR_BASE" 2> /dev/null || echo "$PR_BASE")
          fi
        fi
        if [ -n "$INPUT_BASE" ]; then
          if ! git rev-parse --quiet --verify --end-of-options "$INPUT_BASE^{commit}" > /dev/null; then
            # actions/checkout fetches one commit. --depth would cut a full history short.
            if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=--depth=1; fi
            git fetch --quiet --no-tags ${depth:+"$depth"} -- origin "${INPUT_BASE#origin/}"
            INPUT_BASE=$(git rev-parse FETCH_HEAD)
          fi
        fi
        case "$INPUT_CHARTS" in
          true) args+=(--charts) ;;
          false) ;;
          *) echo "charts must be true or false" >&2; exit 2 ;;
        esac
        add --config= "$INPUT_CONFIG"
        add --policy= "$INPUT_POLICY"
        add "" "$INPUT_ARGS"
        args+=(--)
        add "" "$INPUT_PATHS"
        if [ -n "$INPUT_SARIF_FILE" ]; then
          # With no base: code scanning compares uploads, and would take old findings for fixed.
          helmlatch check -o sarif "${args[@]}" > "$INPUT_SARIF_FILE" || [ $? -eq 1 ]
        fi
        markdown=$(mktemp "$RUNNER_TEMP/helmlatch.XXXXXX")
        status=0
        helmlatch check -o github "--base=$INPUT_BASE" "--markdown-file=$markdown" "${args[@]}" || status=$?
        if [ -s "$markdown" ]; then
          cat "$markdown" >> "$GITHUB_STEP_SUMMARY"
          echo "markdown-file=$markdown" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
    # A cache cannot be changed, so it is named after what it holds.
    - id: kept
      if: always()
      name: Identify the cache
      shell: bash
      run: |
        if cd "$RUNNER_TEMP/helmlatch-cache" 2> /dev/null; then
          sum=$({ find . -type f; cat refs/* 2> /dev/null || true; } | LC_ALL=C sort | git hash-object --stdin) || exit 0
          echo "key=helmlatch-cache-$sum" >> "$GITHUB_OUTPUT"
        fi
    - if: always() && steps.kept.outputs.key != '' && steps.kept.outputs.key != steps.restored.outputs.cache-matched-key
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/helmlatch-cache${{ inputs.charts != 'true' && '/builds' || '' }}
        key: ${{ steps.kept.outputs.key }}
