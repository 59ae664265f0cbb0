package build

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// kustomize keeps one OpenAPI schema for the whole process, which Flux loads
// again for each build, one at a time. The schema only says how patches merge
// the lists of Kubernetes' own kinds, and is slow to load. So builds run side by
// side, without it until one has such a patch, or fails. One that has a schema
// of its own runs alone.
var (
	schemaLock     sync.RWMutex
	suppressSchema = sync.OnceFunc(openapi.SuppressBuiltInSchemaUse)
	schemaKept     bool
	keepSchema     = sync.OnceFunc(func() {
		suppressSchema()
		schemaLock.Lock()
		defer schemaLock.Unlock()
		openapi.ResetOpenAPI()
		schemaKept = true
	})
)

// lockSchema readies the schema for one build, and returns what ends that.
func lockSchema(own bool) (unlock func()) {
	suppressSchema()
	if !own {
		schemaLock.RLock()
		// Loading it on demand would write to maps that other builds are reading.
		openapi.Schema()
		return schemaLock.RUnlock
	}
	schemaLock.Lock()
	openapi.ResetOpenAPI()
	// A kustomization's own schema adds to the built-in one, as it does in Flux.
	openapi.Schema()
	return func() {
		openapi.ResetOpenAPI()
		if !schemaKept {
			openapi.SuppressBuiltInSchemaUse()
		}
		schemaLock.Unlock()
	}
}

// mergesLists reports whether the schema could change what the build gives.
func (p *plan) mergesLists() bool {
	for _, l := range p.layers {
		if len(l.Patches)+len(l.Transformers) > 0 {
			return true
		}
	}
	return false
}

// builtInVersion finds the apiVersion of one of Kubernetes' own groups.
var builtInVersion = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?(v1\b|\w+/|[\w.]+\.k8s\.io/)`)

// patchesBuiltInLists reports whether a patch may merge into a list of one of Kubernetes' own kinds.
func (p *plan) patchesBuiltInLists() bool {
	merges := func(found patch) bool {
		// Under a target, the patch's own type counts for nothing.
		if t := found.target; t == nil && !builtInVersion.Match(found.text) || t != nil && strings.Contains(flux.APIOf(graph.Kind(t.Kind)).Group, "fluxcd.") {
			return false
		}
		docs, _ := p.cache.parse(found.file, found.text, yamlfile.Options{Whole: true})
		return slices.ContainsFunc(docs, func(d *yamlfile.Document) bool {
			return d.Kind != "" && bytes.Contains(d.JSON, []byte(`":[`)) && (found.target != nil && found.target.Kind != d.Kind || !yamlfile.Wanted(d.APIVersion, d.Kind))
		})
	}
	return slices.ContainsFunc(p.order, func(l *layer) bool {
		return slices.ContainsFunc(l.early, merges) || slices.ContainsFunc(l.Transformers, builtInVersion.MatchString)
	})
}
