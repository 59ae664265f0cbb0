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

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"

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

// Patch returns the stamping of a release. old is the stored release that it
// replaces, or nil if it is being created.
func Patch(object, old []byte, options Options) (Result, error) {
	o, err := decode(object, options.Namespace)
	if err != nil {
		return Result{}, err
	}
	var previous *flux.Object
	if old != nil {
		if previous, err = decode(old, options.Namespace); err != nil {
			return Result{}, fmt.Errorf("the stored release: %w", err)
		}
	}
	var result Result
	want := generated{digest: o.PostRendering.Digest, after: drift.After(o, previous)}
	if o.PostRendering.Inexact && want.digest != "" {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("%s: spec.postRenderers has fields that this helmlatch does not know, so its digest may differ from Flux's", o.Ref.ID))
	}
	if want.gates = gates(o.Release()); options.NoReadyExpr && len(want.gates) > 0 {
		want.gates = nil
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("%s: its version ranges order nothing, because this cluster's HelmRelease has no readyExpr (Flux 2.7 added it)", o.Ref.ID))
	}
	for _, d := range o.Release().Defects {
		if d.Kind == graph.BadConstraint || d.Kind == graph.UnresolvedConstraint {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s: %s %s, so it has no gate", o.Ref.ID, field.Path(d.Field), d.Cause))
		}
	}
	result.Operations, err = want.patch(object)
	return result, err
}

// Remove returns the patch that strips all that helmlatch generated.
func Remove(object []byte) (Result, error) {
	operations, err := generated{}.patch(object)
	return Result{Operations: operations}, err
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
			entries = append(entries, entry{d.Name, d.Namespace, Gate(d.ID, d.Range)})
		}
	}
	// Sorted, they do not depend on the order of the keys that the entries came from.
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.ReadyExpr, b.ReadyExpr) })
	return slices.Compact(entries)
}
