package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

// What a message may name is decided here alone. It never changes a verdict.

const anotherNamespace = "a release in another namespace"

// conceals reports whether a message about an object must not name ref: a policy hides it
// from that object, or it is in a namespace that the message's reader may not read.
func (x *run) conceals(about graph.Object, ref graph.Ref) bool {
	// cross-namespace does not keep Kustomizations from each other.
	exempt := about.Ref().Kind == graph.KindKustomization && ref.Kind == graph.KindKustomization
	return len(x.Policies) > 0 && !exempt && x.hiddenFrom(subjectOf(about))(ref.ID) || x.unreadable(about, ref)
}

// unreadable takes the reader to know the object, its namespace and all that it names.
// In admission that object is the one written, whichever a message is about.
func (x *run) unreadable(about graph.Object, ref graph.Ref) bool {
	if x.MayRead == nil {
		return false
	}
	if x.write != nil {
		about = x.write.object()
	}
	if ref.Namespace == about.Ref().Namespace {
		return false
	}
	if x.namer != about {
		x.namer, x.named = about, namedBy(about)
	}
	return !x.named[ref] && !x.MayRead(ref.Kind, ref.Namespace)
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
func (x *run) nameFor(about graph.Object, ref graph.Ref) string {
	switch {
	case !x.conceals(about, ref):
		return ref.ID.String()
	case ref.Kind == graph.KindRelease:
		return anotherNamespace
	}
	return "one in another namespace"
}

// name is nameFor, of one release in a message about the one that is judged.
func (in input) name(id graph.ID) string { return in.nameFor(in.release, releaseRef(id)) }

func releaseRef(id graph.ID) graph.Ref { return graph.Ref{Kind: graph.KindRelease, ID: id} }

// concealNeighbours replaces the whole text of the decisions about releases that the
// writer may not read, so that no rule has to mind whom it is judging.
func (x *run) concealNeighbours(r rule, decisions []Decision) []Decision {
	for i, d := range decisions {
		if x.unreadable(x.write.object(), releaseRef(d.judged)) {
			decisions[i].Message = fmt.Sprintf("this write gives %s a finding", anotherNamespace)
			decisions[i].Fix = "ask someone who may read all namespaces to try it with --dry-run=server"
			if r.Summary != "" {
				decisions[i].Message += ": " + r.Summary
			}
		}
	}
	return decisions
}
