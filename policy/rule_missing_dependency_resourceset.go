package policy

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// isDependency is true of the entries of a ResourceSet's dependsOn that missing-dependency judges.
func isDependency(r graph.Edge) bool {
	return (r.Reason == graph.DependsOn || r.Reason == graph.NeedsStored) &&
		(r.Kind == graph.KindRelease || r.Kind == graph.KindKustomization || r.Kind == graph.KindResourceSet || isTemplate(r))
}

func isTemplate(r graph.Edge) bool { return strings.Contains(r.ID.String(), "<<") }

// missingOfResourceSets is the part of missing-dependency that judges a ResourceSet's dependsOn.
func missingOfResourceSets(x *run, report func(Finding)) {
	for _, s := range x.Graph.ResourceSets() {
		for _, r := range s.Dependencies {
			if !isDependency(r) || !x.lacks(s, r.Ref) {
				continue
			}
			fix, certain := x.slip(s, r)
			if isTemplate(r) {
				fix, certain = "write the name out: the Flux Operator does not fill in templates in dependsOn", true
			}
			report(Finding{
				Object: s.Ref(), Related: []graph.ID{r.ID}, Field: r.Field + "/name", Fix: fix,
				Message: fmt.Sprintf("%s depends on %s, which does not exist", s.Ref(), r.Ref),
				// ResourceSets mostly lead to other repositories, which may have it.
				advisory: !certain && x.Incomplete || s.Suspended,
			})
		}
	}
}
