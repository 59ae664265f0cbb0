package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// The rules ask here, and nowhere else, what is absent and what is not known.

// final reports whether objects are as the cluster has or will have them.
func (st *state) final() bool { return st.Stored || st.write != nil }

// unread reports whether an object would be in a namespace that could not be read.
func (st *state) unread(id graph.ID) bool {
	return st.OnlyNamespace != "" && id.Namespace != st.OnlyNamespace
}

// undecided reports whether text may yet become something else.
func (st *state) undecided(text string) bool { return !st.final() && graph.Unresolved(text) }

// external reports whether id lies outside what was read, or a policy of the
// object that names it says that something outside the manifests provides it.
func (st *state) external(from graph.Object, id graph.ID) bool {
	return st.unread(id) || !st.final() && slices.ContainsFunc(st.Policies, func(p *Policy) bool {
		return matchesAny(p.spec.External, id.String()) && p.Matches(from.Common(), st.NamespaceLabels)
	})
}

// mayBeUnread reports whether an absent object may be in a part of the manifests that was not read.
func (st *state) mayBeUnread(ref graph.Ref) bool {
	return st.Inventory.MayHave(ref, inventory.Unread, inventory.Failed)
}

// mayComeFromElsewhere reports whether an absent object may be applied by something that the manifests do not show.
func (st *state) mayComeFromElsewhere(ref graph.Ref) bool {
	return st.Inventory.MayHave(ref, inventory.ByHand, inventory.NoEntryPoint)
}

// mayApplyUnread reports whether an absent object may be in an unread part of what owner applies, directly or through another.
func (st *state) mayApplyUnread(owner, ref graph.Ref) bool {
	for u := range st.Inventory.Reaching(ref) {
		if between := st.Inventory.Get(u.Owner); u.Owner == owner || between != nil && between.Owner == owner {
			return true
		}
	}
	return false
}

// unrendered reports whether the chart of a release may have other objects than the inventory has.
func (st *state) unrendered(release graph.Ref) bool {
	r := st.Graph.Release(release.ID)
	return r != nil && (r.APIs == nil || r.APIs.Live || r.APIs.Partial)
}

// mayBeMade reports whether an operator, or a chart that was not rendered, may make an absent object.
func (st *state) mayBeMade(ref graph.Ref) bool {
	for u := range st.Inventory.Reaching(ref) {
		if u.Cause == inventory.Operator || u.Cause == inventory.Chart && st.unrendered(u.Owner) {
			return true
		}
	}
	return false
}

// mayGetEarlier reports whether an unknown may bring a CRD or, if one is named, a namespace before user applies its objects.
func (st *state) mayGetEarlier(user graph.Ref, namespace string) bool {
	return slices.ContainsFunc(st.Inventory.Unknowns(), func(u inventory.Unknown) bool {
		switch u.Cause {
		case inventory.NoEntryPoint:
			return true
		case inventory.Unread, inventory.Failed:
		case inventory.Chart:
			if !st.unrendered(u.Owner) || namespace != "" && u.Reach.Namespace != namespace {
				return false
			}
		default:
			return false
		}
		return u.Owner == user || !st.waits().Follows(u.Owner)(user)
	})
}

// externalNamespace reports whether a policy of something that needs a namespace lists all of it as external.
func (st *state) externalNamespace(n graph.Namespace) bool {
	return len(st.Policies) > 0 && slices.ContainsFunc(n.Uses, func(use graph.NamespaceUse) bool {
		user := st.Graph.Get(use.Object)
		if user == nil {
			user = &graph.Source{Node: graph.Node{ID: use.Object.ID}}
		}
		return st.external(user, graph.ID{Namespace: n.Name, Name: "*"})
	})
}

// wantsUnread reports whether the rules look for something that an unread part may hold: an absent object that they
// would report, or any release at all. An encrypted part is likely to hold values and variables, so for that those count too.
func (st *state) wantsUnread(encrypted bool) bool {
	for o := range st.Graph.All() {
		for _, e := range edgesTo(absent, st, o, func(e graph.Edge) bool { return isDependency(e) || st.listed(e.Kind) }) {
			isInput := e.Reason == graph.TakesValues || e.Reason == graph.TakesVariables
			if isFluxKind(e.Kind) || encrypted && isInput && !st.Inventory.MayHave(e.Ref, inventory.Operator) {
				return true
			}
			if _, shown := explainAbsence(inputFor(st, o, RuleConfig{}), e); shown != noSlip {
				return true
			}
		}
	}
	return len(st.Graph.Releases()) == 0 || len(missingNamespaces(st)) > 0
}

// mayNotWait reports whether a wait is Helm's for an object of a chart, which only some versions of Flux have.
func (st *state) mayNotWait(w waits.Wait) bool {
	r, ok := st.Graph.Get(w.From.Ref).(*graph.Release)
	return ok && w.Reason == graph.WaitsForApplied && r.Waiter == graph.UnknownWaiter
}

// listed reports whether every object of a kind is known, so that one can be absent.
func (st *state) listed(kind graph.Kind) bool {
	return st.Inventory != nil && st.Inventory.Listed[kind]
}

// present returns, sorted, every object that is known to exist.
func (st *state) present() (refs []graph.Ref) {
	for _, o := range st.Inventory.All() {
		refs = append(refs, o.Ref())
	}
	for o := range st.Graph.All() {
		refs = append(refs, o.Ref())
	}
	slices.SortFunc(refs, graph.Ref.Compare)
	return slices.Compact(refs)
}

// unappliedFile returns a file that defines an absent object and that nothing applies, or "".
func (st *state) unappliedFile(ref graph.Ref) string {
	if st.Inventory == nil {
		return ""
	}
	return st.Inventory.Unapplied[ref]
}

// presence is whether the target of an edge exists.
type presence int

const (
	// present includes what is external.
	present presence = iota
	// undecided depends on the value of a variable.
	undecided
	absent
)

// lookFor is the one question of whether an edge leads anywhere.
func (st *state) lookFor(from graph.Object, e graph.Edge) presence {
	switch target := e.Ref; {
	case st.Graph.Get(target) != nil, st.external(from, target.ID):
		return present
	// A release or Kustomization that only the inventory has is one that Flux is told not to create.
	case st.Inventory.Has(target) && !onOwnKind(from, e):
		return present
	case st.final():
		return absent
	case st.undecided(target.Namespace), st.undecided(target.Name),
		slices.ContainsFunc(st.namesOfKind(target.Kind).templates, func(t *regexp.Regexp) bool { return t.MatchString(target.ID.String()) }):
		return undecided
	}
	return absent
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}+|ENC\[[^\]]*\]`) })

// template returns a pattern for every ID that one with variables could become.
func template(id graph.ID) *regexp.Regexp {
	literals := placeholder().Split(strings.ToValidUTF8(id.String(), "?"), -1)
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	return regexp.MustCompile("^" + strings.Join(literals, "[^/]*") + "$")
}

// mayMatchUnseen reports whether a policy may apply to a release that was not read, or whose namespace's labels were not.
func (st *state) mayMatchUnseen(p *Policy) bool {
	unread := func(u inventory.Unknown) bool { return u.Cause == inventory.Unread || u.Cause == inventory.Failed }
	return st.OnlyNamespace != "" || slices.ContainsFunc(st.Inventory.Unknowns(), unread) ||
		slices.ContainsFunc(st.Graph.Releases(), func(r *graph.Release) bool {
			_, known := st.NamespaceLabels[r.Namespace]
			return !known && p.NeedsNamespaceLabels(r) || st.undecided(r.Namespace)
		})
}
