package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

func missingDependencyRule() rule {
	return rule{
		Rule: Rule{
			ID:      "missing-dependency",
			Summary: "a dependency on a HelmRelease that does not exist",
			Explanation: "The release names a dependency that does not exist, so Flux never installs it. The usual causes are a " +
				"namespace left out, a typing slip, and the name of a Kustomization, which a HelmRelease cannot depend on. If the " +
				"release comes from outside the manifests, list it under external in a HelmReleasePolicy.",
			Direct: Deny, Batch: Warn, Severity: Error,
		},
		check: func(in input) []Finding {
			var findings []Finding
			in.eachDependency(func(d graph.Edge, target *graph.Release) {
				// Flux's finalizer keeps a deleted release until it is uninstalled.
				deleted := target != nil && target.Terminating && in.write != nil
				if target != nil && !deleted || in.external(in.release, d.ID) || in.undecidedTarget(d.ID) {
					return
				}
				if deleted {
					findings = append(findings, in.finding(d.Field+"/name", fmt.Sprintf("%s depends on %s, which is being deleted", in.release.ID, d.ID),
						"create it again once it is gone, or remove the entry", d.ID))
					return
				}
				message := fmt.Sprintf("%s depends on %s, which does not exist", in.release.ID, d.ID)
				if strings.Contains(d.Name, "/") {
					message = fmt.Sprintf("%s depends on %q, but a name cannot hold a namespace", in.release.ID, d.Name)
				}
				findings = append(findings, in.finding(d.Field+"/name", message, in.fixForMissing(d.ID), d.ID))
			})
			return findings
		},
		checkGraph: func(x *run, report func(Finding)) {
			missingKustomizations(x, report)
			missingOfResourceSets(x, report)
		},
	}
}

func (in input) fixForMissing(id graph.ID) string {
	if namespace, name, ok := strings.Cut(id.Name, "/"); ok {
		return fmt.Sprintf("write them apart, as name: %s and namespace: %s", name, namespace)
	}
	if in.write != nil && in.write.Batch { // Most likely it comes later in the same batch.
		return "make sure that it is applied too"
	}
	fix := in.suggestion(id)
	guessed := fix != ""
	if !guessed {
		fix = "create it, or remove the entry."
	}
	if !in.final() && (in.Incomplete || !guessed) {
		fix += " If it comes from outside these manifests, a HelmReleasePolicy can list it as external."
	}
	return strings.TrimSuffix(fix, ".")
}

func (in input) suggestion(id graph.ID) string {
	if in.exhausted(namesCompared, in.release.Namespace) {
		return ""
	}
	index := in.nameIndex()
	in.spend(namesCompared, in.release.Namespace, len(index.namespacesOf[id.Name])+len(index.namesIn[id.Namespace]))
	unfit := func(other graph.ID) bool { return other == in.release.ID || in.conceals(in.release, releaseRef(other)) }

	namespaces := slices.DeleteFunc(slices.Clone(index.namespacesOf[id.Name]), func(namespace string) bool {
		return unfit(graph.ID{Namespace: namespace, Name: id.Name})
	})
	for _, k := range index.kustomizations[id.Name] {
		if len(namespaces) == 0 && !in.conceals(in.release, graph.Ref{Kind: graph.KindKustomization, ID: k}) {
			return fmt.Sprintf("%s is a Kustomization, and a HelmRelease can depend only on HelmReleases: name one that it applies.", k)
		}
	}
	var names []string
	if near := suggest.Nearest(id.Name, index.namesIn[id.Namespace]); near != "" && !unfit(graph.ID{Namespace: id.Namespace, Name: near}) {
		names = []string{near}
	}
	return string(suggest.Object(id.Namespace, id.Name, namespaces, names))
}

// nameIndex finds releases by a part of their ID. It is built for the first one that is missing.
type nameIndex struct {
	namespacesOf, namesIn map[string][]string
	kustomizations        map[string][]graph.ID
	// templates match the IDs that releases with a variable in theirs could get.
	templates []*regexp.Regexp
}

func (x *run) nameIndex() *nameIndex {
	if x.names != nil {
		return x.names
	}
	x.names = &nameIndex{namespacesOf: map[string][]string{}, namesIn: map[string][]string{}, kustomizations: map[string][]graph.ID{}}
	for _, o := range x.Graph.Objects() {
		switch ref := o.Ref(); {
		case ref.Kind == graph.KindKustomization:
			x.names.kustomizations[ref.Name] = append(x.names.kustomizations[ref.Name], ref.ID)
		case ref.Kind != graph.KindRelease:
		case x.undecided(ref.Namespace) || x.undecided(ref.Name):
			x.names.templates = append(x.names.templates, template(ref.ID))
		default:
			x.names.namespacesOf[ref.Name] = append(x.names.namespacesOf[ref.Name], ref.Namespace)
			x.names.namesIn[ref.Namespace] = append(x.names.namesIn[ref.Namespace], ref.Name)
		}
	}
	return x.names
}
