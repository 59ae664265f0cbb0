package inventory

import (
	"iter"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Cause says why a cluster may have objects that its inventory lacks.
type Cause int

// The causes.
const (
	// Unread is an owner whose files or inputs are not all at hand. It reaches any object.
	Unread Cause = iota + 1
	// Failed is an owner that does not build. It reaches any object.
	Failed
	// Sourceless is a Kustomization whose source does not exist. It cannot run, and reaches nothing.
	Sourceless
	// Chart is a release's chart. It reaches a namespace, but for the kinds that people write themselves.
	Chart
	// Operator is an object that asks for another to be made or copied. It reaches that one.
	Operator
	// ByHand is a file that is kept from Flux on purpose. It reaches the object that it defines.
	ByHand
	// NoEntryPoint is the rest of a cluster of which a search found only parts. It reaches any object.
	NoEntryPoint
)

// Unknown is a part of a cluster that could not be read, with the objects that it may hold.
type Unknown struct {
	Cause Cause
	// Owner applies the part. It is zero for what an argument holds itself, and for a file that nothing applies.
	Owner graph.Ref
	// Reach is one object, a namespace if it has nothing else, or zero for any object.
	Reach graph.Ref
}

// AddUnknown adds an unknown.
func (c *Cluster) AddUnknown(u Unknown) {
	if c.byReach == nil {
		c.byReach = map[graph.Ref][]Unknown{}
	}
	c.byReach[u.Reach], c.unknowns = append(c.byReach[u.Reach], u), append(c.unknowns, u)
}

// Unknowns returns them all. Callers must not change it.
func (c *Cluster) Unknowns() []Unknown {
	if c == nil {
		return nil
	}
	return c.unknowns
}

// Reaching yields the unknowns that may hold an object.
func (c *Cluster) Reaching(ref graph.Ref) iter.Seq[Unknown] {
	reaches := []graph.Ref{ref, {}}
	// A release cannot wait for what its own chart brings, and other charts seldom bring it.
	if ref.Namespace != "" && ref.Kind != flux.KindConfigMap && ref.Kind != flux.KindSecret && !strings.Contains(flux.APIOf(ref.Kind).Group, "fluxcd.") {
		reaches = append(reaches, graph.Ref{ID: graph.ID{Namespace: ref.Namespace}})
	}
	return func(yield func(Unknown) bool) {
		if c == nil {
			return
		}
		for _, reach := range reaches {
			for _, u := range c.byReach[reach] {
				if u.Cause != Sourceless && !yield(u) {
					return
				}
			}
		}
	}
}

// MayHave reports whether an unknown of one of some causes may hold an object.
func (c *Cluster) MayHave(ref graph.Ref, causes ...Cause) bool {
	for u := range c.Reaching(ref) {
		if slices.Contains(causes, u.Cause) {
			return true
		}
	}
	return false
}

// Gap returns why not all that a Kustomization or ResourceSet applies is known, or 0 if it is.
func (c *Cluster) Gap(owner graph.Ref) Cause {
	if c != nil {
		for _, u := range c.byReach[graph.Ref{}] {
			if u.Owner == owner {
				return u.Cause
			}
		}
	}
	return 0
}

// StandIn is the text for a single value of valuesFrom that is not known. Any text meets a chart's demand that it be set.
const StandIn = "unknown-value"
