package build

import (
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// kustomize keeps one OpenAPI schema for the whole process, which Flux loads
// again for each build, one at a time. The schema only says how patches merge
// the lists of Kubernetes' own kinds, and is slow to load. So builds run side by
// side, without it until one has a patch. One that has a schema of its own runs alone.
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
