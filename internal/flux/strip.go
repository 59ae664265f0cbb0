package flux

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// About what an item takes in a replica beside its texts. A release's dependency is also in
// the cache's index, and what an inventory lists is also in the audit's graph of waits.
const (
	bytesOfDependency, bytesOfLink, bytesOfInterval = 80, 110, 300
	bytesOfReference, bytesOfApplied, bytesOfOther  = 72, 400, 64
)

// Size estimates the bytes that a shrunk object's lists take, which is the part that Strip can drop.
func (o *Object) Size() (size int) {
	if o.Ref.Kind == KindNamespace {
		return 0
	}
	texts := func(texts ...string) {
		size += bytesOfOther
		for _, text := range texts {
			size += len(text)
		}
	}
	namespace := o.Ref.Namespace
	name := func(id graph.ID, item int) {
		if size += item + len(id.Name); id.Namespace != namespace { // Equal ones are shared.
			namespace, size = id.Namespace, size+len(id.Namespace)
		}
	}
	for key, value := range o.Labels {
		texts(key, value)
	}
	for _, d := range graph.DependenciesOf(o.Node) {
		if name(d.ID, bytesOfDependency+len(d.ReadyExpr)); d.Range != nil {
			size += len(d.Range.String()) + bytesOfInterval*d.Range.Set().Intervals()
		}
	}
	for _, r := range graph.ReferencesOf(o.Node) {
		name(r.ID, bytesOfReference)
	}
	switch node := o.Node.(type) {
	case *graph.Kustomization:
		for _, ref := range node.HealthChecks {
			name(ref.ID, bytesOfRef)
		}
	case *graph.Release:
		size += bytesOfLink * len(node.Dependencies)
		texts(o.Gates...)
		texts(node.Allow...)
		for _, d := range node.Defects {
			texts(d.Field, d.Cause, d.Fix)
			for _, id := range d.Names {
				name(id, bytesOfRef)
			}
		}
		for _, p := range node.Patches {
			texts(p.Field, p.Verdict.Cause, p.Verdict.Fix)
		}
	}
	if o.Status.Inventory != nil {
		for _, ref := range o.Status.Inventory.Refs {
			name(ref.ID, bytesOfApplied)
		}
	}
	if apis := graph.APIsOf(o.Node); apis != nil {
		for _, api := range apis.Provides {
			texts(api.Group)
		}
		for _, api := range apis.Uses {
			texts(api.Group)
		}
	}
	for _, c := range o.Status.Conditions {
		texts(c.Type, c.Status, c.Reason)
	}
	for _, r := range o.Status.History {
		texts(r.Namespace, r.Name, r.Status, r.Action, r.ChartVersion, r.FirstDeployed)
	}
	return size
}

// keptWhenStripped is how many items Strip leaves of each list.
const keptWhenStripped = 8

// Strip leaves only the start of a shrunk object's lists, for a cache that has no room for them.
func (o *Object) Strip() {
	const what = "references, with the others of its namespace,"
	o.Stripped = true
	o.shrinkLabels(keptWhenStripped)
	o.Status.Inventory, o.Status.Conditions, o.Status.History = nil, start(o.Status.Conditions), start(o.Status.History)
	switch node := o.Node.(type) {
	case *graph.Release:
		node.Labels, node.Allow, node.APIs = o.Labels, start(node.Allow), nil
		node.Dependencies, node.References = stripEntries(node.Dependencies), start(node.References)
		node.Defects, node.Patches = start(node.Defects), start(node.Patches)
		o.Gates, o.GatesOmitted, node.Omitted = nil, true, append(node.Omitted, what)
	case *graph.Kustomization:
		node.Dependencies, node.References, node.HealthChecks = stripEntries(node.Dependencies), start(node.References), start(node.HealthChecks)
		node.Applies, node.APIs, node.Settled, node.Omitted = nil, nil, false, append(node.Omitted, what)
	case *graph.ResourceSet:
		node.References, node.Steps, node.APIs, node.Omitted = start(node.References), nil, nil, append(node.Omitted, what)
	}
}

func start[T any](items []T) []T { return slices.Clone(items[:min(len(items), keptWhenStripped)]) }

// stripEntries also drops the ranges that are large.
func stripEntries(entries []graph.Dependency) []graph.Dependency {
	entries = start(entries)
	for i, d := range entries {
		if d.Range != nil && d.Range.Set().Intervals() > 2 {
			entries[i].Range, entries[i].RangeOmitted = nil, true
		}
	}
	return entries
}
