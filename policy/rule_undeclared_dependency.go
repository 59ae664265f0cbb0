package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/waits"
)

func undeclaredDependencyRule() rule {
	return rule{
		Rule: Rule{
			ID:      "undeclared-dependency",
			Summary: "with --charts: a release that uses an API and is not ordered after what provides it",
			Explanation: "The release uses a CRD that another release installs, and is not ordered after that one. In a new " +
				"cluster the install fails until a retry finds the CRD. A chart that asks .Capabilities first installs without " +
				"the object, is Ready, and is not rendered again when the CRD arrives. Add the dependency, or list the group " +
				"under charts.providedAPIs if it is installed before Flux.",
			Severity: Warning,
		},
		checkCluster: undeclaredDependencies,
	}
}

// need is what a release uses of one provider that it is not ordered after.
type need struct {
	provider graph.Ref
	uses     []graph.UsedAPI
}

func undeclaredDependencies(st *state) (findings []Finding) {
	providers := waits.ProvidersOf(st.Graph)
	// advised has the entries advised so far, since two can close a cycle that neither closes alone.
	var advised *waits.Waits
	for _, r := range st.Graph.Releases() {
		for _, n := range unordered(st, r, providers) {
			if advised == nil {
				advised = waits.New(st.Graph)
			}
			f := Finding{Object: r.Ref(), Related: []graph.ID{n.provider.ID}, Field: "/spec/dependsOn", Message: n.describe(r), Fix: n.advise(r, advised)}
			findings = append(findings, f.Because(chartPlaces(r)...))
		}
	}
	return findings
}

func unordered(st *state, r *graph.Release, providers waits.Providers) (needs []need) {
	if r.APIs == nil || r.APIs.Live {
		return nil
	}
	var follows func(graph.Ref) bool
	for _, use := range r.APIs.Uses {
		awaited := providers.Awaited(r.Ref(), r.APIs.Cluster, use)
		if len(awaited) == 0 {
			continue
		}
		if follows == nil {
			follows = st.waits().Follows(r.Ref())
		}
		if slices.ContainsFunc(awaited, follows) {
			continue
		}
		// Of several providers, a release is best, unless it depends on this one.
		rank := func(ref graph.Ref) int {
			switch {
			case ref.Kind != graph.KindRelease:
				return 1
			case st.Graph.Release(ref.ID).DependsOn(r.ID):
				return 2
			}
			return 0
		}
		best := slices.MinFunc(awaited, func(a, b graph.Ref) int { return rank(a) - rank(b) })
		i := slices.IndexFunc(needs, func(n need) bool { return n.provider == best })
		if i < 0 {
			i, needs = len(needs), append(needs, need{provider: best})
		}
		needs[i].uses = append(needs[i].uses, use)
	}
	return needs
}

func (n need) describe(r *graph.Release) string {
	var kinds, guarded []string
	for _, use := range n.uses {
		if !slices.Contains(kinds, use.Kind) {
			if kinds = append(kinds, use.Kind); use.Guarded {
				guarded = append(guarded, use.Kind)
			}
		}
	}
	outcome := "its install fails until a retry"
	if len(guarded) == len(kinds) {
		outcome = fmt.Sprintf("its chart leaves out the %s, and is not rendered again", list(guarded, "and"))
	}
	return fmt.Sprintf("%s uses %s (%s) from %s, and is not ordered after it: if it comes first, %s",
		r.ID, list(kinds, "and"), n.uses[0].Group, installer(n.provider), outcome)
}

func (n need) advise(r *graph.Release, advised *waits.Waits) string {
	otherwise := "; " + preinstalledFix(n.uses[0].Group)
	later := r.Ref()
	if n.provider.Kind != graph.KindRelease {
		appliers := advised.Appliers(r.Ref())
		if len(appliers) != 1 || appliers[0].Kind != graph.KindKustomization || n.provider.Kind != graph.KindKustomization {
			return fmt.Sprintf("apply the CRDs before %s", r.ID) + otherwise
		}
		later = appliers[0]
	}
	if advised.WouldLoop(later, n.provider) {
		return fmt.Sprintf("an entry in dependsOn would close a cycle, so install the CRDs apart from %s and before both", installer(n.provider)) + otherwise
	}
	advised.Suppose(later, n.provider)
	where := "spec.dependsOn"
	if later != r.Ref() {
		where += " of " + later.String()
	} else {
		where += ", as helmlatch fix --rule undeclared-dependency --charts does"
	}
	return fmt.Sprintf("add `%s}` to %s", entryToAdd(n.provider.ID, later.Namespace), where) + otherwise
}
