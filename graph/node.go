package graph

import (
	"iter"
	"slices"
)

// Object is a *Release, a *Source, a *Kustomization or a *ResourceSet. An object
// must not be changed once it is in a Graph.
type Object interface {
	Ref() Ref
	// Common returns the part that every kind has.
	Common() *Node
}

// Node is what releases, sources, Kustomizations and ResourceSets have in common.
type Node struct {
	ID
	// Labels are those that policies select by, so only a release has any.
	Labels map[string]string

	// Dependencies has an edge for each entry of dependsOn that the user wrote, so it can name one
	// object several times. Only a ResourceSet's lead to other kinds than its own.
	Dependencies []Edge
	// References has its other edges: to sources, to ConfigMaps and Secrets, and its health checks.
	// An optional reference is no edge, and nor is a health check that Flux ignores.
	References []Edge
	// Applies lists the Flux objects that it creates, and what else others refer to.
	Applies []Ref
	// APIs is nil while they are not known.
	APIs *APIs

	Suspended bool
	// NeverPruned is true when a label or an annotation keeps Flux from deleting it.
	NeverPruned bool
	// Omitted names what a stored object has more of than is kept, such as "labels".
	Omitted []string
}

// Common implements Object.
func (n *Node) Common() *Node { return n }

// Edges yields its Dependencies, and then its References.
func (n *Node) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, edges := range [][]Edge{n.Dependencies, n.References} {
			for _, e := range edges {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Needs returns the IDs that its Dependencies name, sorted, each once.
func (n *Node) Needs() []ID {
	ids := make([]ID, len(n.Dependencies))
	for i, d := range n.Dependencies {
		ids[i] = d.ID
	}
	slices.SortFunc(ids, ID.Compare)
	return slices.Compact(ids)
}

// Referenced returns what its References lead to for one reason.
func (n *Node) Referenced(reason Reason) (targets []Ref) {
	for _, e := range n.References {
		if e.Reason == reason {
			targets = append(targets, e.Ref)
		}
	}
	return targets
}

// Edge names an object without which another cannot go on.
type Edge struct {
	// Ref is the target. Its namespace is empty where Flux gives it no default.
	Ref
	// Field is a JSON pointer to the entry. It continues into the YAML of an annotation.
	Field string
	// ReadyExpr is the user's own CEL expression, if any.
	ReadyExpr string
	// Range is nil when any version will do.
	Range *Range
	// RangeOmitted is true when it has a range that was not kept.
	RangeOmitted bool
	// Additive is true if a ReadyExpr is known to add to Flux's own check, under a feature gate, and not to replace it.
	Additive bool
	Reason   Reason
}

// Dependency returns the edge of a plain entry of dependsOn.
func Dependency(kind Kind, on ID, field string) Edge {
	return Edge{Ref: Ref{kind, on}, Reason: DependsOn, Field: field}
}

// Reason says why one object waits for another.
type Reason uint8

// The reasons. The zero Reason leads from one stage of an object to an earlier one.
const (
	// AppliedBy is an object's wait for the Kustomization, ResourceSet or release that creates it.
	AppliedBy Reason = iota + 1
	// DependsOn is an entry of dependsOn that waits for Ready, and NeedsStored one that does not.
	DependsOn
	NeedsStored
	// WaitsForApplied is a wait for an object that the waiting one applies.
	WaitsForApplied
	HealthCheck
	// EarlierStep is a ResourceSet's wait for an object of the step before.
	EarlierStep
	TakesChart
	TakesFiles
	TakesValues
	TakesVariables
	// UsesAPI is a wait for a CustomResourceDefinition, or for what else provides an API.
	UsesAPI
	// UsesNamespace is a wait for a namespace in which it puts an object.
	UsesNamespace
)
