package rollout

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/graph"
)

// Manifests are the releases and sources of one cluster as they are written down.
type Manifests struct {
	Graph *graph.Graph
	// JSON returns an object of the graph with its whole spec.
	JSON func(graph.Ref) []byte
}

// Targets returns a target for each selected release. With a base, it leaves out those whose spec,
// versioned dependencies and source are as they were there.
func (m Manifests) Targets(base *Manifests, selector labels.Selector) ([]Target, error) {
	var targets []Target
	for _, r := range m.Graph.Releases() {
		if !selector.Matches(labels.Set(r.Labels)) {
			continue
		}
		now, err := m.read(r)
		if err != nil {
			return nil, err
		}
		if base != nil && base.Graph.Release(r.ID) != nil {
			// What cannot be read at the base has changed since.
			if before, err := base.read(base.Graph.Release(r.ID)); err == nil && hash(before) == hash(now) {
				continue
			}
		}
		if graph.Unresolved(r.ID.String()) {
			return nil, fmt.Errorf("the name of %s holds a variable: give its value with --var", r.Ref())
		}
		t := Target{ID: r.ID, Version: m.Graph.Version(r), fromManifest: true}
		if config := now.Release.config(); !undecided(config) {
			t.config = hash(config)
		}
		if ref, ok := now.Source["ref"].(map[string]any); ok && !undecided(ref) {
			t.digest, _ = ref["digest"].(string)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// written is all that the manifests say about a release that can start a rollout.
type written struct {
	Release, Source spec
	Needs           []string
}

func (m Manifests) read(r *graph.Release) (written, error) {
	var w written
	var err error
	if w.Release, err = specOf(m.JSON(r.Ref())); err != nil {
		return w, fmt.Errorf("reading %s: %w", r.Ref(), err)
	}
	for _, d := range r.Dependencies {
		if d.Range != nil && !r.GatesOff {
			w.Needs = append(w.Needs, d.ID.String()+" "+d.Range.String())
		}
	}
	if r.ChartRef != nil && m.Graph.Get(*r.ChartRef) != nil {
		if w.Source, err = specOf(m.JSON(*r.ChartRef)); err != nil {
			return w, fmt.Errorf("reading %s: %w", r.ChartRef, err)
		}
	}
	return w, nil
}

// spec is untyped because it is only compared, and in a manifest any field can be a variable.
type spec map[string]any

func specOf(raw []byte) (spec, error) {
	var object struct {
		Spec spec `json:"spec"`
	}
	err := json.Unmarshal(raw, &object)
	return object.Spec, err
}

// config returns what goes into a Helm release beside its chart. No default of the API server's and
// no patch of the webhook's touches these fields.
func (s spec) config() []any {
	return []any{withoutEmpty(s["values"]), withoutEmpty(s["valuesFrom"]), withoutEmpty(s["postRenderers"])}
}

// undecided reports whether a value holds a variable or a secret, and so will differ in the cluster.
func undecided(value any) bool {
	raw := encode(value)
	return bytes.Contains(raw, []byte("${")) || bytes.Contains(raw, []byte("ENC["))
}

func hash(value any) string { return fmt.Sprintf("%x", sha256.Sum256(encode(value))) }

func encode(value any) []byte {
	raw, _ := json.Marshal(value) // What was decoded from JSON encodes again.
	return raw
}

// withoutEmpty drops nulls and empty collections, which some ways of applying an object drop too.
func withoutEmpty(value any) any {
	switch v := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, item := range v {
			if item = withoutEmpty(item); item != nil {
				kept[key] = item
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var kept []any
		for _, item := range v {
			kept = append(kept, withoutEmpty(item))
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	}
	return value
}
