package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Input is the state of one cluster, and all else that a judgement depends on.
type Input struct {
	Graph *graph.Graph
	// Base is the state that Graph replaces. With it, Check reports only new
	// findings, and judges the step between the two as well.
	Base     *graph.Graph
	Policies []*Policy
	// NamespaceLabels holds the labels of each namespace, for selectors.
	NamespaceLabels map[string]map[string]string
	// Now decides which exemptions have expired.
	Now time.Time
	// MayRead, if set, reports whether those who get the findings may read a kind in a namespace. Where not,
	// no message names an object there, unless the object that is written or judged is there or names it.
	MayRead func(kind graph.Kind, namespace string) bool

	// Stored says that Graph is what a cluster holds, not manifests on their
	// way to one: nothing is external, a ${variable} is only text, and ranges
	// are held against deployed versions too.
	Stored bool
	// OnlyNamespace, if set, is the one namespace of a cluster that could be read. Any object may exist in another.
	OnlyNamespace string
	// BasePolicies are those that were in force with Base. With them, Check reports a change that weakens one.
	BasePolicies []*Policy
	// Incomplete says that a part of the manifests could not be rendered.
	Incomplete bool
	// Reported holds the BuildFailed and IncompleteInput findings of whatever
	// read the manifests. Check gives them the severity that the policies ask for.
	Reported []Finding
}

// run is one judgement of one graph. It remembers what several releases would
// otherwise each work out again.
type run struct {
	Input
	// write and before are set in admission, where Graph is the state after the write.
	write  *Change
	before *run

	cycles    map[graph.ID][]graph.Cycle
	conflicts map[graph.ID][]demand
	chains    map[graph.ID]chain
	names     *nameIndex
	catalogs  map[graph.Kind]catalog
	// waitsOfGraph is what waits returns.
	waitsOfGraph *graph.Waits
	// written is the written release as custom rules see it, which is decoded once however large it is.
	written manifest
	// named holds what namer names.
	namer graph.Object
	named map[graph.Ref]bool

	spent map[account]int
	// skipped holds the releases that the current rule has left out, for want of budget.
	skipped map[graph.ID]bool
	// compiled holds the readyExprs that each namespace has been charged for.
	compiled map[[2]string]readyExprFault
}

// final reports whether objects are as the cluster has or will have them.
func (x *run) final() bool { return x.Stored || x.write != nil }

func (x *run) unread(id graph.ID) bool {
	return x.OnlyNamespace != "" && id.Namespace != x.OnlyNamespace
}

// undecided reports whether text may yet become something else.
func (x *run) undecided(text string) bool { return !x.final() && graph.Unresolved(text) }

// rules returns the built-in rules and every policy's own.
func (x *run) rules() []rule {
	rules := builtins()
	for _, p := range x.Policies {
		rules = append(rules, p.custom...)
	}
	return rules
}

// dependencies returns the release's entries, less those that it is not allowed
// to know anything about.
func (in input) dependencies() []graph.Edge {
	if len(in.Policies) == 0 {
		return in.release.Dependencies
	}
	hidden := in.hiddenFrom(in.release)
	return slices.DeleteFunc(slices.Clone(in.release.Dependencies), func(d graph.Edge) bool { return hidden(d.ID) })
}

// eachDependency calls judge with the first entry for each release depended
// on, and with that release, which is nil if it is absent.
func (in input) eachDependency(judge func(d graph.Edge, target *graph.Release)) {
	entries := in.dependencies()
	for i, d := range entries {
		if !slices.ContainsFunc(entries[:i], func(earlier graph.Edge) bool { return earlier.ID == d.ID }) {
			judge(d, in.Graph.Release(d.ID))
		}
	}
}

// path writes a chain of objects of about's kind, leaving out its middle beyond limit.
func (x *run) path(about graph.Object, ids []graph.ID, limit int) string {
	var names []string
	for i, id := range ids {
		switch {
		case i < limit-1 || i == len(ids)-1:
			names = append(names, x.nameFor(about, graph.Ref{Kind: about.Ref().Kind, ID: id}))
		case i == limit-1:
			names = append(names, "...")
		}
	}
	return strings.Join(names, " -> ")
}

// previous returns the release as it was before the write, or nil.
func (in input) previous() *graph.Release { return in.before.Graph.Release(in.release.ID) }

// list joins words as a sentence does.
func list(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// listSome is list for up to so many words, and counts the others.
func listSome(words []string, shown int) string {
	if len(words) > shown {
		return termtext.Some(words, shown)
	}
	return list(words, "and")
}
