version: "2"
run:
  build-tags: [flux, browser]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    # The directions of docs/architecture.md. A layer may import those below it.
    depguard:
      rules:
        libraries:
          list-mode: lax
          deny:
            - {pkg: github.com/evanphx/json-patch, desc: "use gopkg.in/evanphx/json-patch.v4, as kustomize does"}
            - {pkg: github.com/go-openapi/jsonpointer, desc: use jsontext.Pointer}
        lib:
          list-mode: lax
          files: ["**/internal/lib/**", "!$test"]
          allow: [github.com/helmlatch/helmlatch/internal/lib]
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: lib knows nothing of Flux}
        graph:
          list-mode: lax
          files: ["${base-path}/graph/**", "!$test"]
          allow: [github.com/helmlatch/helmlatch/internal/lib]
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: graph is the lowest layer}
        inventory:
          list-mode: lax
          files: ["**/internal/inventory/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: an inventory does not know where its objects came from}
        waits:
          list-mode: lax
          files: ["**/internal/waits/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: waits are worked out from a graph alone}
        plan:
          list-mode: lax
          files: ["**/internal/plan/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/inventory
            - github.com/helmlatch/helmlatch/internal/waits
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: a plan compares two inventories and judges nothing}
        celrule:
          list-mode: lax
          files: ["**/internal/celrule/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: celrule only compiles and runs expressions}
        schema:
          list-mode: lax
          files: ["**/internal/schema/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/inventory
            - github.com/helmlatch/helmlatch/internal/celrule
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: schema judges an inventory alone}
        policy:
          list-mode: lax
          files: ["${base-path}/policy/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/inventory
            - github.com/helmlatch/helmlatch/internal/waits
            - github.com/helmlatch/helmlatch/internal/celrule
            - github.com/helmlatch/helmlatch/internal/plan
            - github.com/helmlatch/helmlatch/internal/schema
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: the rules see only a graph and an inventory}
        flux:
          list-mode: lax
          files: ["**/internal/flux/**", "${base-path}/decode/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: flux does not know where an object came from}
        yaml:
          list-mode: lax
          files: ["**/internal/yamlfile/**", "**/internal/yamledit/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/yamlfile
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: these know one file and no repository}
        repo:
          list-mode: lax
          files: ["**/internal/repo/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/policy
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/inventory
            - github.com/helmlatch/helmlatch/internal/chart
            - github.com/helmlatch/helmlatch/internal/schema
            - github.com/helmlatch/helmlatch/internal/yamlfile
            - github.com/helmlatch/helmlatch/internal/repo
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: repo only reads files}
        chart:
          list-mode: lax
          files: ["**/internal/chart/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/inventory
            - github.com/helmlatch/helmlatch/policy
            - github.com/helmlatch/helmlatch/internal/chart
            - github.com/helmlatch/helmlatch/internal/plan
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: chart does not know where a release came from}
            - {pkg: helm.sh/helm/v4/pkg/action, desc: it links some 270 more packages into the webhook}
        cluster:
          list-mode: lax
          files: ["**/internal/cluster/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/policy
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/inventory
            - github.com/helmlatch/helmlatch/internal/plan
            - github.com/helmlatch/helmlatch/internal/cluster
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: cluster only reads an API server}
        server:
          list-mode: lax
          files: ["**/internal/server/**", "${base-path}/webhook/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/policy
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/waits
            - github.com/helmlatch/helmlatch/internal/cluster
            - github.com/helmlatch/helmlatch/internal/server
            - github.com/helmlatch/helmlatch/internal/plan
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: the server reads no repository and runs no command}
            - {pkg: github.com/helmlatch/helmlatch/internal/cluster/installed, desc: the server never reads Helm's storage}
        rollout:
          list-mode: lax
          files: ["**/internal/rollout/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/waits
            - github.com/helmlatch/helmlatch/internal/celrule
            - github.com/helmlatch/helmlatch/internal/chart/effects
            - github.com/helmlatch/helmlatch/internal/cluster
            - github.com/helmlatch/helmlatch/internal/rollout
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: rollout reads no repository and runs no command}
        check:
          list-mode: lax
          files: ["**/internal/check/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/policy
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/flux
            - github.com/helmlatch/helmlatch/internal/inventory
            - github.com/helmlatch/helmlatch/internal/chart
            - github.com/helmlatch/helmlatch/internal/cluster
            - github.com/helmlatch/helmlatch/internal/repo
            - github.com/helmlatch/helmlatch/internal/plan
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: check writes no report and runs no command}
        picture:
          list-mode: lax
          files: ["**/internal/picture/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/policy
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/plan
            - github.com/helmlatch/helmlatch/internal/waits
            - github.com/helmlatch/helmlatch/internal/rollout
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: picture only draws what it is given}
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          allow:
            - github.com/helmlatch/helmlatch/graph
            - github.com/helmlatch/helmlatch/policy
            - github.com/helmlatch/helmlatch/internal/lib
            - github.com/helmlatch/helmlatch/internal/check
            - github.com/helmlatch/helmlatch/internal/picture
            - github.com/helmlatch/helmlatch/internal/plan
          deny:
            - {pkg: github.com/helmlatch/helmlatch, desc: report only writes a result}
        command:
          list-mode: lax
          files: ["**/internal/command/**", "!$test"]
          allow: [github.com/helmlatch/helmlatch/internal/command/watch/display]
          deny:
            - {pkg: github.com/helmlatch/helmlatch/internal/command, desc: no command imports another}
            - {pkg: github.com/helmlatch/helmlatch/internal/server, desc: commands do not reach into the server}
            - {pkg: github.com/helmlatch/helmlatch/webhook, desc: commands do not reach into the server}
        product:
          list-mode: lax
          files: ["**/internal/command/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/helmlatch/helmlatch/internal/testing, desc: only tests and the demo import this}
            - {pkg: github.com/helmlatch/helmlatch/test/, desc: only tests import this}
    staticcheck:
      # The defaults, less QF1008, which would turn r.ID.String() into the less clear r.String().
      checks: [all, -QF1008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
