package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

// What a message may name is decided here alone. It never changes a verdict.

const anotherNamespace = "a release in another namespace"

// hiddenFrom returns a test for the releases that an object may not depend on, and so
// may not learn about. It is the same for a batch write as for a direct one.
func (st *state) hiddenFrom(o graph.Object) func(graph.ID) bool {
	if len(st.Policies) == 0 {
		return func(graph.ID) bool { return false }
	}
	return forbiddenTo(&state{Input: st.Input}, o)
}

// hides is hiddenFrom for an object of any kind. cross-namespace does not keep Kustomizations from each other.
func (st *state) hides(from graph.Object, ref graph.Ref) bool {
	return (from.Ref().Kind != graph.KindKustomization || ref.Kind != graph.KindKustomization) && st.hiddenFrom(from)(ref.ID)
}

// conceals reports whether a message about an object must not name ref: a policy hides it
// from that object, or it is in a namespace that the message's reader may not read.
func (st *state) conceals(about graph.Object, ref graph.Ref) bool {
	return st.hides(about, ref) || st.unreadable(about, ref)
}

// unreadable takes the reader to know the object, its namespace and all that it names.
// In admission that object is the one written, whichever a message is about.
func (st *state) unreadable(about graph.Object, ref graph.Ref) bool {
	if st.MayRead == nil {
		return false
	}
	if st.write != nil {
		about = st.write.object()
	}
	if ref.Namespace == about.Ref().Namespace {
		return false
	}
	if st.namer != about {
		st.namer, st.named = about, namedBy(about)
	}
	return !st.named[ref] && !st.MayRead(ref.Kind, ref.Namespace)
}

func namedBy(o graph.Object) map[graph.Ref]bool {
	named := map[graph.Ref]bool{}
	for e := range o.Common().Edges() {
		named[e.Ref] = true
	}
	if k, ok := o.(*graph.Kustomization); ok {
		for _, ref := range k.Applies {
			named[ref] = true
		}
	}
	return named
}

// nameFor returns ref's ID as a message about an object may give it.
func (st *state) nameFor(about graph.Object, ref graph.Ref) string {
	switch {
	case !st.conceals(about, ref):
		return ref.ID.String()
	case ref.Kind == graph.KindRelease:
		return anotherNamespace
	}
	return "one in another namespace"
}

// name is nameFor, of one release in a message about the one that is judged.
func (in input) name(id graph.ID) string { return in.nameFor(in.object, releaseRef(id)) }

func releaseRef(id graph.ID) graph.Ref { return graph.Ref{Kind: graph.KindRelease, ID: id} }

// concealNeighbours replaces the whole text of the decisions about releases that the
// writer may not read, so that no rule has to mind whom it is judging.
func (p *pass) concealNeighbours(decisions []Decision) []Decision {
	for i, d := range decisions {
		if p.unreadable(p.write.object(), releaseRef(d.judged)) {
			decisions[i].Message = fmt.Sprintf("this write gives %s a finding", anotherNamespace)
			decisions[i].Fix = "ask someone who may read all namespaces to try it with --dry-run=server"
			if p.rule.Summary != "" {
				decisions[i].Message += ": " + p.rule.Summary
			}
		}
	}
	return decisions
}
