package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// missingKustomizations is the part of missing-dependency that judges a Kustomization's dependsOn.
func missingKustomizations(x *run) []Finding {
	var findings []Finding
	all := x.Graph.Kustomizations()
	for _, k := range all {
		for _, d := range k.Dependencies {
			if x.Graph.Kustomization(d.ID) != nil || x.external(&graph.Release{ID: k.ID}, d.ID) || x.undecided(d.String()) {
				continue
			}
			if slices.ContainsFunc(all, func(other *graph.Kustomization) bool {
				return x.undecided(other.String()) && template(other.ID).MatchString(d.String())
			}) {
				continue
			}
			findings = append(findings, Finding{
				Object: k.Ref(), Related: []graph.ID{d.ID}, Field: d.Field + "/name",
				Message: fmt.Sprintf("%s depends on Kustomization %s, which does not exist", k.Ref(), d.ID),
				Fix:     x.fixForMissingKustomization(k, d.ID, all),
			})
		}
	}
	return findings
}

func (x *run) fixForMissingKustomization(k *graph.Kustomization, id graph.ID, all []*graph.Kustomization) string {
	var namespaces, names []string
	for _, other := range all {
		switch {
		case other == k:
		case other.Name == id.Name:
			namespaces = append(namespaces, other.Namespace)
		case other.Namespace == id.Namespace:
			names = append(names, other.Name)
		}
	}
	if len(namespaces) > 0 {
		return fmt.Sprintf("did you mean %s/%s?", cmp.Or(suggest.Nearest(id.Namespace, namespaces), namespaces[0]), id.Name)
	}
	if x.Graph.Release(id) != nil {
		return fmt.Sprintf("%s is a HelmRelease, and a Kustomization can depend only on Kustomizations: name the one that applies it", id)
	}
	if near := suggest.Nearest(id.Name, names); near != "" {
		return fmt.Sprintf("did you mean %s/%s?", id.Namespace, near)
	}
	if x.final() {
		return "create it, or remove the entry"
	}
	return "create it, or remove the entry. If it comes from outside these manifests, a HelmReleasePolicy can list it as external"
}
