package policy

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/digraph"
)

// stepKind lists what Flux does with a Kustomization, in its order.
type stepKind int

const (
	dryRun stepKind = iota
	write
	prune
)

// step is one request to admission, or the dry run of all of a batch's writes.
type step struct {
	kind   stepKind
	ref    graph.Ref
	object graph.Object
	batch  *batch
	index  int
	// component numbers the set of objects with which this step could form a cycle
	// halfway through the commit. It is 0 if there is none.
	component int
}

// batch is what one Kustomization changes. Objects that no Kustomization among
// the manifests applies make one batch, with no owner.
type batch struct {
	owner graph.ID
	steps []*step
	// after lists the steps of other batches that it waits for.
	after []*step
	// parent is the union-find parent: batches that can affect each other share a root.
	parent *batch
}

func (b *batch) contested() bool {
	return slices.ContainsFunc(b.steps, func(s *step) bool { return s.component != 0 })
}

func (b *batch) root() *batch {
	for b.parent != nil {
		b = b.parent
	}
	return b
}

func (b *batch) link(other *batch) {
	if one, another := b.root(), other.root(); one != another {
		another.parent = one
	}
}

// planBatches returns the steps from st.Base to st.Graph, and a cleared flag for each.
func planBatches(st *state) ([]*batch, []byte) {
	byOwner := changesByOwner(st)
	batches := slices.SortedFunc(maps.Values(byOwner), func(a, b *batch) int { return a.owner.Compare(b.owner) })
	numbers := componentsAcross(st.Base, st.Graph)
	inComponent := map[int]*batch{}
	count := 0
	for _, b := range batches {
		// Flux sorts by API group and kind, which puts releases first, and then by name.
		slices.SortFunc(b.steps, func(s, t *step) int {
			return cmp.Or(int(s.kind-t.kind), cmp.Compare(groupOrder(s.ref), groupOrder(t.ref)), s.ref.Compare(t.ref))
		})
		for _, s := range b.steps {
			s.batch, s.index = b, count
			count++
			if s.component = numbers[s.ref]; s.component != 0 {
				b.steps[0].component = s.component
				inComponent[s.component] = cmp.Or(inComponent[s.component], b)
				b.link(inComponent[s.component])
			}
		}
	}
	orderBatches(st, byOwner)
	return batches, make([]byte, count)
}

func groupOrder(ref graph.Ref) int {
	return slices.Index([]graph.Kind{graph.KindRelease, graph.KindKustomization, graph.KindHelmChart, graph.KindOCIRepository}, ref.Kind)
}

func changesByOwner(st *state) map[graph.ID]*batch {
	byOwner := map[graph.ID]*batch{}
	add := func(owners []*graph.Kustomization, s step) {
		if len(owners) == 0 {
			owners = []*graph.Kustomization{{Prune: true}}
		}
		for _, k := range owners {
			k = cmp.Or(st.Graph.Kustomization(k.ID), k)
			if k.Suspended || s.kind == prune && !k.Prune {
				continue
			}
			if byOwner[k.ID] == nil {
				byOwner[k.ID] = &batch{owner: k.ID, steps: []*step{{kind: dryRun}}}
			}
			byOwner[k.ID].steps = append(byOwner[k.ID].steps, new(s))
		}
	}
	appliers, oldAppliers := appliersIn(st.Graph), appliersIn(st.Base)
	for _, o := range st.Graph.Objects() {
		if !reflect.DeepEqual(o, st.Base.Get(o.Ref())) {
			add(appliers[o.Ref()], step{kind: write, ref: o.Ref(), object: o})
		}
	}
	for _, o := range st.Base.Objects() {
		if st.Graph.Get(o.Ref()) == nil {
			add(oldAppliers[o.Ref()], step{kind: prune, ref: o.Ref()})
		}
	}
	return byOwner
}

// orderBatches makes a batch wait for the Kustomizations that its own depends
// on, which Flux wants Ready at the same revision, and for the write that
// creates its Kustomization or the deletion that removes it.
func orderBatches(st *state, byOwner map[graph.ID]*batch) {
	lifecycle := map[graph.ID]*step{}
	for _, owner := range slices.SortedFunc(maps.Keys(byOwner), graph.ID.Compare) {
		for _, s := range byOwner[owner].steps {
			if s.ref.Kind == graph.KindKustomization && s.ref.ID != owner && (s.kind == prune || st.Base.Get(s.ref) == nil) {
				lifecycle[s.ref.ID] = s
			}
		}
	}
	needs := func(id graph.ID) []graph.ID {
		return cmp.Or(st.Graph.Kustomization(id), &graph.Kustomization{}).Needs()
	}
	for owner, b := range byOwner {
		if s := lifecycle[owner]; s != nil {
			b.after = append(b.after, s)
		}
		for _, earlier := range digraph.Reachable([]graph.ID{owner}, needs) {
			if other := byOwner[earlier]; other != nil && other != b && st.Graph.Kustomization(earlier) != nil {
				b.after = append(b.after, other.steps...)
			}
		}
		for _, s := range b.after {
			b.link(s.batch)
		}
	}
}

// componentsAcross numbers, from 1, the sets of releases, and of Kustomizations,
// that reach each other through the dependencies of both graphs together.
func componentsAcross(graphs ...*graph.Graph) map[graph.Ref]int {
	needs := map[graph.Ref][]graph.Ref{}
	for _, g := range graphs {
		for o := range g.All() {
			from := o.Ref()
			for _, d := range o.Common().Dependencies {
				if from.Kind != graph.KindResourceSet { // Admission does not see ResourceSets.
					needs[from] = append(needs[from], d.Ref)
				}
			}
		}
	}
	numbers := map[graph.Ref]int{}
	for i, component := range digraph.Components(slices.Collect(maps.Keys(needs)), func(ref graph.Ref) []graph.Ref { return needs[ref] }) {
		for _, ref := range component {
			if len(component) > 1 || ref.Kind == graph.KindKustomization && slices.Contains(needs[ref], ref) {
				numbers[ref] = i + 1
			}
		}
	}
	return numbers
}

// appliersIn returns the Kustomizations that apply each object.
func appliersIn(g *graph.Graph) map[graph.Ref][]*graph.Kustomization {
	appliers := map[graph.Ref][]*graph.Kustomization{}
	for _, k := range g.Kustomizations() {
		for _, ref := range k.Applies {
			appliers[ref] = append(appliers[ref], k)
		}
	}
	return appliers
}
