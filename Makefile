VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= helmlatch:$(VERSION)
# docker, podman or buildah.
BUILDER ?= docker
IMAGE_FLAGS ?=
# What manifests and deploy build: config/default, or a folder of config/overlays.
CONFIG ?= config/default
CONTROLLER_GEN ?= go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2)
GORELEASER ?= $(or $(shell command -v goreleaser),go run github.com/goreleaser/goreleaser/v2@v2.11.2)
GOVULNCHECK ?= go run golang.org/x/vuln/cmd/govulncheck@latest
# Packages tested at once. Many start an API server, and spend half of their time waiting for it.
TEST_JOBS ?= $(shell n=$$(getconf _NPROCESSORS_ONLN); echo $$((n < 6 ? 2 : 4)))

GENERATED = policy/zz_generated.deepcopy.go config/crd config/chart/files internal/schema/crds
UNIT = $$(go list ./... | grep -v /helmlatch/test/)

.PHONY: build test test-unit test-race test-browser test-flux bench lint lint-scripts vulncheck verify generate demo dev dist release image manifests deploy clean help

build: ## Build bin/helmlatch
	go build -ldflags '-X main.version=$(VERSION)' -o bin/helmlatch ./cmd/helmlatch

# Go's test cache does not see the sources of the binary that the cluster tests run, hence -count=1. make lint runs go vet.
test: ## Run the tests, those against a real API server included
	go build ./...
	go test -count=1 -vet=off -p $(TEST_JOBS) -timeout 30m ./...

test-unit: ## Run the tests that need no server
	go test -vet=off -tags unit $(UNIT)

test-race: ## Run those, and the concurrent writes of test/race, under the race detector
	go test -race -vet=off -timeout 30m -tags unit $(UNIT)
	go build -race -o bin/helmlatch-race ./cmd/helmlatch
	GORACE=halt_on_error=1 go test -count=1 -timeout 30m ./test/race -binary '$(abspath bin/helmlatch-race)'

test-browser: ## Test the page of graph -o html in Chromium
	go test -count=1 -tags browser ./internal/picture

test-flux: ## Test with the real Flux controllers in the folder FLUX_CONTROLLERS
	@test -n '$(FLUX_CONTROLLERS)' || { echo 'set FLUX_CONTROLLERS to a folder that holds helm-controller, kustomize-controller and source-controller' >&2; exit 2; }
	FLUX_CONTROLLERS='$(abspath $(FLUX_CONTROLLERS))' go test -count=1 -p 1 -timeout 30m -tags flux ./test/flux/...

bench: ## Measure helmlatch beside its baselines
	go run ./test/bench $(BENCH_FLAGS)

# golangci-lint's cache holds the paths of the checkout that filled it. Shared with another, it loses //nolint and the exclusions.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: ## Run go vet and golangci-lint
	go vet -tags flux,browser ./...
	$(GOLANGCI_LINT) run ./...

lint-scripts: ## Run actionlint and shellcheck
	actionlint
	shellcheck .ci/run hack/*.sh

vulncheck: ## Look for known vulnerabilities in the code that helmlatch calls
	$(GOVULNCHECK) ./cmd/helmlatch

verify: generate ## Fail if a generated file, or go.mod, is not current in Git
	go mod tidy -diff
	git diff --exit-code -- $(GENERATED)

generate: ## Regenerate DeepCopy and the CRDs, helmlatch's and Flux's
	$(CONTROLLER_GEN) object paths=./policy
	$(CONTROLLER_GEN) crd paths=./policy output:crd:dir=config/crd
	cp config/crd/helmlatch.io_helmreleasepolicies.yaml config/chart/files/
	hack/flux-crds.sh $(CONTROLLER_GEN)

demo: ## Show helmlatch at work on a throwaway API server
	go run ./hack/demo

# Not go run, which reports Ctrl-C as a failure.
dev: ## Run that API server, with helmlatch and the examples, until Ctrl-C
	go build -o bin/demo ./hack/demo
	bin/demo -keep

dist: ## Build archives and checksums for Linux, macOS and Windows in dist/
	VERSION='$(VERSION)' KO_DOCKER_REPO=unused $(GORELEASER) release --snapshot --clean --timeout 1h --skip=sbom,sign,ko

release: ## Publish and sign the tag VERSION: see CONTRIBUTING.md
	@test -n '$(REGISTRY)' || { echo 'set REGISTRY to the HOST/PATH to push to' >&2; exit 2; }
	@test -n '$(BASE_IMAGE)' || { echo 'set BASE_IMAGE to the image to build on' >&2; exit 2; }
	sed 's|base_image: .*|base_image: $(BASE_IMAGE)|' .goreleaser.yaml | \
		GORELEASER_CURRENT_TAG='$(VERSION)' KO_DOCKER_REPO='$(REGISTRY)/helmlatch' $(GORELEASER) release --config - --clean --timeout 1h
	hack/plugin-manifest.sh dist/*_checksums.txt > dist/helmlatch.yaml
	REGISTRY='$(REGISTRY)' hack/publish.sh '$(VERSION)'

image: ## Build the container image
	$(BUILDER) build --build-arg VERSION='$(VERSION)' $(IMAGE_FLAGS) -t '$(IMAGE)' .

manifests: ## Print the install, with IMAGE as its image
	@built=$$(kubectl kustomize '$(CONFIG)') && printf '%s\n' "$$built" | sed 's|image: helmlatch:.*|image: $(IMAGE)|'

deploy: ## Apply that to kubectl's current cluster
	@test '$(origin IMAGE)' != file || { echo 'set IMAGE to the image that you pushed' >&2; exit 2; }
	$(MAKE) -s --no-print-directory manifests | kubectl apply -f -

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-13s %s\n", $$1, $$2}' Makefile
