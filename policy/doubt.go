package policy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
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

// incomplete reports whether a part of the manifests could not be rendered.
func (st *state) incomplete() bool { return st.Incomplete }

// buildFailed reports whether a part of the manifests does not build, so that its objects only look absent.
func (st *state) buildFailed() bool { return slices.ContainsFunc(st.Reported, Finding.Failed) }

// unrendered reports whether reading the manifests has given a finding on an object.
func (st *state) unrendered(ref graph.Ref) bool {
	return slices.ContainsFunc(st.Reported, func(f Finding) bool { return f.Object == ref })
}

func (st *state) surroundings() *graph.Surroundings {
	return cmp.Or(st.Graph.Surroundings(), &noSurroundings)
}

var noSurroundings graph.Surroundings

// listed reports whether every object of a kind is known, so that one can be absent.
func (st *state) listed(kind graph.Kind) bool { return st.surroundings().Listed[kind] }

// present returns, sorted, every object that is known to exist.
func (st *state) present() []graph.Ref {
	refs := slices.AppendSeq(slices.Collect(maps.Keys(st.surroundings().Present)), maps.Keys(st.surroundings().ByHand))
	for o := range st.Graph.All() {
		refs = append(refs, o.Ref())
	}
	slices.SortFunc(refs, graph.Ref.Compare)
	return slices.Compact(refs)
}

// mayBeCreated reports whether something may create an absent object all the same.
func (st *state) mayBeCreated(ref graph.Ref) bool { return st.surroundings().Unsure[ref] }

// unappliedFile returns a file that defines an absent object and that nothing applies, or "".
func (st *state) unappliedFile(ref graph.Ref) string { return st.surroundings().Unapplied[ref] }

// dataDigest changes with the data of a ConfigMap or Secret. It is empty if that is not known.
func (st *state) dataDigest(ref graph.Ref) string { return st.surroundings().Digests[ref] }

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
func (st *state) lookFor(from graph.Object, target graph.Ref, names *nameIndex) presence {
	switch {
	case st.Graph.Has(target), st.external(from, target.ID):
		return present
	case st.final():
		return absent
	case st.undecided(target.Namespace), st.undecided(target.Name),
		slices.ContainsFunc(names.of(st, target.Kind).templates, func(t *regexp.Regexp) bool { return t.MatchString(target.ID.String()) }):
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
