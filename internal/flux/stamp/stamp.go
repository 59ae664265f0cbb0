// Package stamp adds to a HelmRelease what helmlatch generates: a gate for each
// version range, and the digest of its post-renderers.
//
// It patches the raw JSON, because a round trip through Go types would drop the
// fields of a newer Flux. The result depends on nothing but the object and its
// predecessor, so applying a manifest again changes nothing.
package stamp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Options say where a release is going.
type Options struct {
	// Namespace is the release's, unless it names its own.
	Namespace string
	// NoReadyExpr is true for a cluster whose Flux is older than 2.7.
	NoReadyExpr bool
	// Version and FieldManager are those that the client writes with, if it is a write.
	Version, FieldManager string
}

// Result is what must change in a release.
type Result struct {
	// Operations is a JSON patch, and empty if nothing must change.
	Operations []Operation
	// Warnings say what could not be generated.
	Warnings []string
}

// Operation is one step of a JSON patch (RFC 6902).
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitzero"`
}

// write is a release on its way to a cluster.
type write struct {
	object *flux.Object
	have   *current
	// previous and old are the stored release, decoded and as JSON, or nil.
	previous *flux.Object
	old      []byte
	// beta is true if it goes through a version of the API that has no readyExpr.
	beta    bool
	manager string
}

// Patch returns the stamping of a release. old is the stored release that it
// replaces, or nil if it is being created.
func Patch(object, old []byte, options Options) (Result, error) {
	o, err := decode(object, options.Namespace)
	if err != nil {
		return Result{}, err
	}
	w := write{object: o, old: old, beta: IsBeta(options.Version), manager: options.FieldManager}
	if old != nil {
		if w.previous, err = decode(old, options.Namespace); err != nil {
			return Result{}, fmt.Errorf("the stored release: %w", err)
		}
	}
	if w.have, err = read(object); err != nil {
		return Result{}, err
	}

	var result Result
	warn := func(text string) { result.Warnings = append(result.Warnings, fmt.Sprintf("%s: %s", o.Ref.ID, text)) }
	want := generated{gates: gates(o.Release()), digest: o.PostRendering.Digest, after: drift.After(o, w.previous)}
	if o.PostRendering.Inexact && want.digest != "" {
		warn("spec.postRenderers has fields that this helmlatch does not know, so its digest may differ from Flux's")
	}
	leftovers, doubtful := w.leftovers()
	for _, id := range doubtful {
		warn(fmt.Sprintf("spec.dependsOn still has %s, which may be what v2beta2 left of its gate: remove it unless you wrote it", id))
	}
	switch {
	case len(want.gates) == 0:
	case options.NoReadyExpr:
		want.gates = nil
		warn("its version ranges order nothing, because this cluster's HelmRelease has no readyExpr (Flux 2.7 added it)")
	case IsBeta(w.have.APIVersion):
		want.gates = nil
		warn(BetaWarning)
	}
	for _, d := range o.Release().Defects {
		if d.Kind == graph.BadConstraint || d.Kind == graph.UnresolvedConstraint {
			warn(fmt.Sprintf("%s %s, so it has no gate", field.Path(d.Field), d.Cause))
		}
	}
	result.Operations = want.patch(w.have, leftovers)
	if options.Version != "" && len(want.gates) > 0 {
		moved, err := w.have.moveManagers()
		if err != nil {
			return Result{}, err
		}
		result.Operations = append(result.Operations, moved...)
	}
	return result, nil
}

// Remove returns the patch that strips all that helmlatch generated.
func Remove(object []byte) (Result, error) {
	have, err := read(object)
	if err != nil {
		return Result{}, err
	}
	w := write{have: have}
	w.object, _ = decode(object, "") // One that cannot be decoded has no ranges, and still loses its gates.
	leftovers, _ := w.leftovers()
	return Result{Operations: generated{}.patch(have, leftovers)}, nil
}

// JSON returns the operations as a JSON patch.
func (r Result) JSON() ([]byte, error) { return json.Marshal(r.Operations, json.Deterministic(true)) }

// Apply returns the object with the operations applied.
func (r Result) Apply(object []byte) ([]byte, error) {
	if len(r.Operations) == 0 {
		return object, nil
	}
	encoded, err := r.JSON()
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		return nil, err
	}
	return patch.Apply(object)
}

func decode(raw []byte, namespace string) (*flux.Object, error) {
	o, err := flux.Decode(raw, namespace)
	if o.Release() != nil {
		return o, nil // It may have no name yet: generateName is resolved after mutation.
	}
	return nil, errors.Join(errors.New("not a readable HelmRelease"), err)
}

// entry is a generated element of spec.dependsOn.
type entry struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	ReadyExpr string `json:"readyExpr"`
}

func gates(r *graph.Release) []entry {
	if r.GatesOff {
		return nil
	}
	var entries []entry
	for _, d := range r.Dependencies {
		if d.Range != nil {
			entries = append(entries, entry{d.Name, d.Namespace, flux.Gate(d.ID, d.Range)})
		}
	}
	// Sorted, they do not depend on the order of the keys that the entries came from.
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.ReadyExpr, b.ReadyExpr) })
	return slices.Compact(entries)
}
