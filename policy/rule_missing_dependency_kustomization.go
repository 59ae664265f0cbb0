package policy

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// missingKustomizations is the part of missing-dependency that judges a Kustomization's dependsOn.
func missingKustomizations(x *run, report func(Finding)) {
	all := x.Graph.Kustomizations()
	var templates []*regexp.Regexp
	for _, k := range all {
		if x.undecided(k.String()) {
			templates = append(templates, template(k.ID))
		}
	}
	for _, k := range all {
		for _, d := range k.Dependencies {
			if x.Graph.Kustomization(d.ID) != nil || x.external(&graph.Release{Node: graph.Node{ID: k.ID}}, d.ID) || x.undecided(d.ID.String()) {
				continue
			}
			if slices.ContainsFunc(templates, func(t *regexp.Regexp) bool { return t.MatchString(d.ID.String()) }) {
				continue
			}
			report(Finding{
				Object: k.Ref(), Related: []graph.ID{d.ID}, Field: d.Field + "/name",
				Message: fmt.Sprintf("%s depends on Kustomization %s, which does not exist", k.Ref(), d.ID),
				Fix:     x.fixForMissingKustomization(k, d.ID, all),
			})
		}
	}
}

func (x *run) fixForMissingKustomization(k *graph.Kustomization, id graph.ID, all []*graph.Kustomization) string {
	if x.exhausted(namesCompared, k.Namespace) {
		all = nil
	}
	x.spend(namesCompared, k.Namespace, len(all))
	var namespaces, names []string
	for _, other := range all {
		switch {
		case other == k, other.Name != id.Name && other.Namespace != id.Namespace, x.conceals(k, other.Ref()):
		case other.Name == id.Name:
			namespaces = append(namespaces, other.Namespace)
		default:
			names = append(names, other.Name)
		}
	}
	if len(namespaces) == 0 && x.Graph.Release(id) != nil && !x.unreadable(k, releaseRef(id)) {
		return fmt.Sprintf("%s is a HelmRelease, and a Kustomization can depend only on Kustomizations: name the one that applies it", id)
	}
	if hint := suggest.Object(id.Namespace, id.Name, namespaces, names); hint != "" {
		return string(hint)
	}
	if x.final() {
		return "create it, or remove the entry"
	}
	return "create it, or remove the entry. If it comes from outside these manifests, a HelmReleasePolicy can list it as external"
}
