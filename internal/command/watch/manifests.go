package watch

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Manifests are the releases and sources of one cluster as they are written down.
type Manifests struct {
	Graph *graph.Graph
	// JSON returns an object of the graph with its whole spec.
	JSON func(graph.Ref) []byte
	// Encrypted reports whether a ConfigMap or a Secret has data that SOPS encrypted.
	Encrypted func(graph.Ref) bool
}

// Targets returns a target for each selected release. With a base, it leaves out those whose spec,
// versioned dependencies and source are as they were there, and adds those that are gone.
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
		targets = append(targets, m.target(r))
	}
	if base != nil {
		targets = append(targets, m.deletedSince(base.Graph, selector)...)
	}
	return targets, nil
}

// generatedName matches a name to which kustomize has added the hash of the object's data.
var generatedName = regexp.MustCompile(`^(.+-)[245-9bcdfghkmt]{10}$`)

func (m Manifests) target(r *graph.Release) Target {
	raw := m.JSON(r.Ref())
	t := Target{ID: r.ID, Version: m.Graph.Version(r), fromManifest: true, digest: inlineDigest(raw)}
	if r.ChartRef != nil && m.Graph.Get(*r.ChartRef) != nil {
		t.digest = gjson.GetBytes(m.JSON(*r.ChartRef), "spec.ref.digest").Str
	}
	if t.digest != "" { // A tag beside it selects nothing.
		t.Version = graph.Declared{}
	}
	if graph.Unresolved(t.digest) {
		t.digest, t.notes = "", append(t.notes, "its digest is a variable, so it was not compared with the manifest")
	}
	if len(r.Defects) == 0 {
		t.ranges = rangesOf(r)
	}
	config, from := configOf(raw), gjson.GetBytes(raw, "spec.valuesFrom")
	if undecided(config) || undecided(from.Value()) || from.Exists() && json.Unmarshal([]byte(from.Raw), &t.valuesFrom) != nil {
		t.notes = append(t.notes, "its values or post-renderers have a variable or a secret in them, so they were not compared with the manifest")
		return t
	}
	t.config = hash(config)
	for i, v := range t.valuesFrom {
		// Flux hashes the data after it has decrypted it.
		if name := generatedName.FindStringSubmatch(v.Name); name != nil && m.Encrypted(ref(graph.Kind(v.Kind), r.Namespace, v.Name)) {
			t.valuesFrom[i].Name = name[1] + "*"
			t.notes = append(t.notes, fmt.Sprintf("%s %s* is generated from encrypted files, so its data was not compared with the manifest", v.Kind, name[1]))
		}
	}
	return t
}

func (m Manifests) deletedSince(base *graph.Graph, selector labels.Selector) (targets []Target) {
	for _, r := range base.Releases() {
		if m.Graph.Release(r.ID) != nil || !selector.Matches(labels.Set(r.Labels)) || graph.Unresolved(r.ID.String()) {
			continue
		}
		t := Target{ID: r.ID, fromManifest: true, deleted: true}
		for _, k := range base.Kustomizations() {
			if slices.Contains(k.Applies, r.Ref()) {
				t.owners, t.ownerDeleted = append(t.owners, k.Ref()), m.Graph.Kustomization(k.ID) == nil
			}
		}
		targets = append(targets, t)
	}
	return targets
}

// rangesOf is never nil.
func rangesOf(r *graph.Release) []string {
	ranges := []string{}
	for _, d := range r.Dependencies {
		if d.Range != nil && !r.GatesOff {
			ranges = append(ranges, d.ID.String()+" "+d.Range.String())
		}
	}
	return ranges
}

func inlineDigest(release []byte) string {
	return gjson.GetBytes(release, "spec.chart.spec.ref.digest").Str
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
	w.Needs = rangesOf(r)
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

// configOf returns what goes into a Helm release beside its chart and valuesFrom. No default of the API server's and
// no patch of the webhook's touches these fields.
func configOf(release []byte) (config []any) {
	for _, part := range gjson.GetManyBytes(release, "spec.values", "spec.postRenderers") {
		config = append(config, field.WithoutEmpty(part.Value()))
	}
	return config
}

// undecided reports whether a value contains a variable or a secret, and so will differ in the cluster.
func undecided(value any) bool {
	raw := encode(value)
	return bytes.Contains(raw, []byte("${")) || bytes.Contains(raw, []byte("ENC["))
}

func hash(value any) string { return fmt.Sprintf("%x", sha256.Sum256(encode(value))) }

func encode(value any) []byte {
	raw, _ := json.Marshal(value) // What was decoded from JSON encodes again.
	return raw
}
