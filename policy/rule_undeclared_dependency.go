package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/waits"
)

var undeclaredDependencyRule = &Rule{
	ID:      "undeclared-dependency",
	Summary: "a Kustomization or a release that uses an API and is not ordered after what provides it",
	Explanation: "A Kustomization or release uses a CRD and is not ordered after what installs it. In a new cluster it " +
		"fails until a retry, or its chart silently leaves the object out. Add the dependency, or list the group under " +
		"charts.providedAPIs.",
	Severity:     Warning,
	checkCluster: undeclaredDependencies,
}

// need is what an object uses of one API group, from a provider that it is not ordered after.
type need struct {
	user, provider graph.Ref
	uses           []graph.UsedAPI
}

func undeclaredDependencies(st *state) (findings []Finding) {
	var needs []need
	for o := range st.Graph.All() {
		needs = append(needs, unordered(st, o)...)
	}
	if needs == nil {
		return nil
	}
	slices.SortStableFunc(needs, func(a, b need) int { return a.user.Compare(b.user) })
	// No retry helps an object that waits for its CRD in a loop, and deadlock reports that.
	stuck := map[graph.Ref]bool{}
	for _, loop := range st.waits().Loops() {
		for _, w := range loop.Waits {
			stuck[w.From.Ref] = stuck[w.From.Ref] || usesAPI(w)
		}
	}
	// advised has the entries advised so far, since two can close a cycle that neither closes alone.
	advised := waits.New(st.Graph)
	for _, n := range needs {
		if stuck[n.user] {
			continue
		}
		message, guarded := n.describe()
		fix, loops := n.advise(advised)
		group := n.uses[0].Group
		f := Finding{
			Object: n.user, Related: []graph.ID{n.provider.ID}, Field: "/spec/dependsOn", Message: message, Fix: fix + "; " + preinstalledFix(group),
			Subject: group, SharedCause: fmt.Sprint(group, n.provider, guarded, loops),
		}
		release, _ := st.Graph.Get(n.user).(*graph.Release)
		findings = append(findings, f.Because(chartPlaces(release)...))
	}
	return findings
}

func unordered(st *state, o graph.Object) (needs []need) {
	user, apis := o.Ref(), o.Common().APIs
	if apis == nil || apis.Live || user.Kind == graph.KindResourceSet {
		return nil
	}
	var follows func(graph.Ref) bool
	for _, use := range apis.Uses {
		awaited := st.providers().Awaited(user, apis.Cluster, use)
		if len(awaited) == 0 {
			continue
		}
		if follows == nil {
			follows = st.waits().Follows(user)
		}
		if slices.ContainsFunc(awaited, follows) {
			continue
		}
		// Of several providers, one that its dependsOn can name is best, unless that depends on it.
		rank := func(ref graph.Ref) int {
			if ref.Kind != user.Kind {
				return 1
			}
			if _, dependsOnUser := entryFor(st.Graph.Dependencies(ref), user.ID); dependsOnUser {
				return 2
			}
			return 0
		}
		best := slices.MinFunc(awaited, func(a, b graph.Ref) int { return rank(a) - rank(b) })
		i := slices.IndexFunc(needs, func(n need) bool { return n.provider == best && n.uses[0].Group == use.Group })
		if i < 0 {
			i, needs = len(needs), append(needs, need{user: user, provider: best})
		}
		needs[i].uses = append(needs[i].uses, use)
	}
	return needs
}

// describe also reports whether a chart leaves out all of the objects while their API is absent.
func (n need) describe() (message string, guarded bool) {
	var kinds, objects []string
	guarded = true
	for _, use := range n.uses {
		if objects, guarded = append(objects, use.Object.String()), guarded && use.Guarded; !slices.Contains(kinds, use.Kind) {
			kinds = append(kinds, use.Kind)
		}
	}
	what, outcome := list(kinds, "and"), "its install fails until a retry"
	if guarded {
		outcome = fmt.Sprintf("its chart leaves out the %s, and is not rendered again", what)
	} else if n.user.Kind == graph.KindKustomization {
		outcome = fmt.Sprintf("the dry run of %s fails, and it applies nothing until a retry", few(objects))
	}
	return fmt.Sprintf("%s uses %s (%s) from %s, and is not ordered after it: if it comes first, %s",
		installer(n.user), what, n.uses[0].Group, installer(n.provider), outcome), guarded
}

// advise also reports whether an entry of dependsOn would close a cycle.
func (n need) advise(advised *waits.Waits) (fix string, loops bool) {
	// dependsOn names its own kind, so with two kinds the entry is between Kustomizations.
	ends := []graph.Ref{n.user, n.provider}
	for i, end := range ends {
		if n.user.Kind == n.provider.Kind || end.Kind == graph.KindKustomization {
			continue
		}
		appliers := advised.Appliers(end)
		if len(appliers) != 1 || appliers[0].Kind != graph.KindKustomization {
			return fmt.Sprintf("apply the CRDs before %s", installer(n.user)), false
		}
		ends[i] = appliers[0]
	}
	later, earlier := ends[0], ends[1]
	if later == earlier || advised.WouldLoop(later, earlier) {
		return fmt.Sprintf("an entry in dependsOn would close a cycle, so install the CRDs apart from %s and before both", installer(n.provider)), true
	}
	advised.Suppose(later, earlier)
	// The entry has its namespace, since the finding may stand for objects in several.
	fix = fmt.Sprintf("add `{name: %s, namespace: %s}` to spec.dependsOn", earlier.Name, earlier.Namespace)
	switch {
	case later != n.user:
		fix += " of " + later.String()
	case later.Kind == graph.KindRelease:
		fix += ", as helmlatch fix --rule undeclared-dependency --charts does"
	}
	if earlier != n.provider {
		fix += fmt.Sprintf(", and have that wait for %s, with wait: true or a health check", installer(n.provider))
	}
	return fix, false
}
