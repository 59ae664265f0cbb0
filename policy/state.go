package policy

import (
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/waits"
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
	// Held has the claims and CRDs whose metadata admission has read. An uninstall is taken to delete the others.
	Held map[graph.Ref]graph.Held

	// Stored says that Graph is what a cluster holds, not manifests on their
	// way to one: nothing is external, a ${variable} is only text, and ranges
	// are held against deployed versions too.
	Stored bool
	// OnlyNamespace, if set, is the one namespace of a cluster that could be read. Any object may exist in another.
	OnlyNamespace string
	// Former is what was in force with Base. With it, Check reports what the change of policies does to the releases.
	Former *Governance
	// Inventory has the objects of every kind and what is not known, and BaseInventory
	// those of Base. They may be nil: then only the graphs are known.
	Inventory, BaseInventory *inventory.Cluster
	// Plan compares Base with Graph. If it is nil, that is done without the charts.
	Plan *plan.Plan
	// Reported holds the BuildFailed and IncompleteInput findings of whatever
	// read the manifests. Check gives them the severity that the policies ask for.
	Reported []Finding
	// ChartFaults holds what rendering each release's chart has found, and BaseChartFaults the same for Base.
	ChartFaults, BaseChartFaults map[graph.ID][]Finding
}

// state is one cluster at one moment, as the rules read it. No rule changes its Input.
type state struct {
	Input
	// write is set in admission.
	write *Change
	// before is the state that the write or the commit starts from, or nil.
	before *state

	// spent has the work done so far. See budget.
	spent map[account]int

	// The rest is filled on first use, so that the rules need not work it out again for each object.
	knownWaits     *waits.Waits
	knownProviders waits.Providers
	names          map[graph.Kind]*kindNames
	kindUsers      map[string][]graph.Object
	chains         chains
	// conflicts has the conflict, or nil, of each release that has several dependents with a range.
	conflicts map[graph.ID][]demand
	// compiled has the expressions that each namespace has paid for.
	compiled map[expression]celrule.ReadyExpr
	// referrers counts the objects that refer to each absent one. A source that is made
	// elsewhere may have thousands, and gets one warning, which takes it off this list.
	referrers map[graph.Ref]int
	// owned has the inventory's objects by their owner.
	owned map[graph.Ref][]*inventory.Object
	// written is the written release as custom rules see it, which is decoded once however large it is.
	written celrule.Manifest
	// named has the objects that namer refers to.
	namer graph.Object
	named map[graph.Ref]bool
}

// waits returns the graph's waits, worked out once for all rules.
func (st *state) waits() *waits.Waits {
	if st.knownWaits == nil {
		st.knownWaits = waits.New(st.Graph)
	}
	return st.knownWaits
}

// providers returns what installs each API, worked out once for all rules.
func (st *state) providers() waits.Providers {
	if st.knownProviders == nil {
		st.knownProviders = waits.ProvidersOf(st.Graph)
	}
	return st.knownProviders
}

// plan returns what Flux does on the way from Base, which must be set.
func (st *state) plan() *plan.Plan {
	if st.Plan == nil {
		st.Plan = plan.Compare(plan.Side{Graph: st.Base, Inventory: st.BaseInventory}, plan.Side{Graph: st.Graph, Inventory: st.Inventory})
	}
	return st.Plan
}

// input is what a rule reads to judge one object.
type input struct {
	*state
	object graph.Object
	// release is the object, or nil if that is of another kind. See Rule.anyKind.
	release *graph.Release
	config  RuleConfig
}

func inputFor(st *state, o graph.Object, config RuleConfig) input {
	release, _ := o.(*graph.Release)
	return input{st, o, release, config}
}

// finding starts a finding about the object.
func (in input) finding(field, message, fix string, related ...graph.ID) Finding {
	return Finding{Object: in.object.Ref(), Related: related, Field: field, Message: message, Fix: fix}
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

// previous returns the release as it was before the write, or nil.
func (in input) previous() *graph.Release { return in.before.Graph.Release(in.release.ID) }
