VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= helmlatch:$(VERSION)
# docker, podman or buildah.
BUILDER ?= docker
IMAGE_FLAGS ?=
# What manifests and deploy build: config/default, or a folder of config/overlays.
CONFIG ?= config/default
CONTROLLER_GEN ?= go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2)
# Packages tested at once. Many start an API server, which needs about two cores.
TEST_JOBS ?= $(shell n=$$(getconf _NPROCESSORS_ONLN); echo $$((n < 4 ? 1 : n < 8 ? 2 : 4)))

.PHONY: build test test-flux bench lint generate demo dev dist image manifests deploy clean help

build: ## Build bin/helmlatch
	go build -ldflags '-X main.version=$(VERSION)' -o bin/helmlatch ./cmd/helmlatch

# Go's test cache does not see the sources of the binary that the cluster tests run, hence -count=1.
test: ## Run every test, those against a real API server included
	go build ./...
	go test -count=1 -p $(TEST_JOBS) -timeout 30m ./...

test-flux: ## Test with the real Flux controllers in the folder FLUX_CONTROLLERS
	@test -n '$(FLUX_CONTROLLERS)' || { echo 'set FLUX_CONTROLLERS to a folder that holds helm-controller and kustomize-controller' >&2; exit 2; }
	FLUX_CONTROLLERS='$(abspath $(FLUX_CONTROLLERS))' go test -count=1 -p 1 -timeout 30m -tags flux ./test/flux/...

bench: ## Measure helmlatch beside its baselines
	go run ./test/bench $(BENCH_FLAGS)

lint: ## Run go vet and golangci-lint
	go vet -tags flux ./...
	$(GOLANGCI_LINT) run ./...

generate: ## Regenerate the CRDs, helmlatch's and Flux's
	$(CONTROLLER_GEN) crd paths=./policy output:crd:dir=config/crd
	cp config/crd/helmlatch.io_helmreleasepolicies.yaml config/chart/files/
	$(CONTROLLER_GEN) crd:maxDescLen=0 output:crd:dir=internal/testing/testenv/crds \
		paths=github.com/fluxcd/helm-controller/api/v2 \
		paths=github.com/fluxcd/kustomize-controller/api/v1 \
		paths=github.com/fluxcd/source-controller/api/v1

demo: ## Show helmlatch at work on a throwaway API server
	go run ./hack/demo

# Not go run, which reports Ctrl-C as a failure.
dev: ## Run that API server, with helmlatch and the examples, until Ctrl-C
	go build -o bin/demo ./hack/demo
	bin/demo -keep

dist: ## Build archives and checksums for Linux, macOS and Windows in dist/
	hack/dist.sh '$(VERSION)'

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
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-10s %s\n", $$1, $$2}' Makefile
