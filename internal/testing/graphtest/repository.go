package graphtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
)

// Repository builds a graph from releases, as Graph takes them, and from
// Kustomizations such as "Apps=web,Child;after=Infra;wait", in the names of Refs.
// The options are after, checks, source, vars, wait, keep and suspend. With the
// option set it is a ResourceSet, whose steps are split by "|".
func Repository(t testing.TB, releases, kustomizations string) *graph.Graph {
	t.Helper()
	g := Graph(t, releases)
	for word := range strings.FieldsSeq(kustomizations) {
		parts := strings.Split(word, ";")
		name, applies, _ := strings.Cut(parts[0], "=")
		k := &graph.Kustomization{
			Node: graph.Node{ID: ID(name), Applies: Refs(applies), Suspended: slices.Contains(parts, "suspend")}, Wait: slices.Contains(parts, "wait"),
			Prune: !slices.Contains(parts, "keep"),
		}
		for _, part := range parts[1:] {
			option, names, _ := strings.Cut(part, "=")
			for _, ref := range Refs(names) {
				switch option {
				case "after":
					k.Dependencies = append(k.Dependencies, graph.Dependency(ref.Kind, ref.ID, "/spec/dependsOn/0"))
				case "checks":
					if !k.Wait {
						k.References = append(k.References, graph.Edge{Ref: ref, Reason: graph.HealthCheck, Field: "/spec/healthChecks"})
					}
				case "source":
					k.References = append(k.References, graph.Edge{Ref: ref, Reason: graph.TakesFiles, Field: "/spec/sourceRef"})
				case "vars":
					k.References = append(k.References, graph.Edge{Ref: ref, Reason: graph.TakesVariables, Field: "/spec/postBuild/substituteFrom/0"})
				}
			}
		}
		if !slices.Contains(parts, "set") {
			g.Put(k)
			continue
		}
		set := &graph.ResourceSet{Node: graph.Node{ID: k.ID, Dependencies: k.Dependencies}, Wait: k.Wait}
		for step := range strings.SplitSeq(applies, "|") {
			set.Steps = append(set.Steps, Refs(step))
		}
		set.Applies = slices.Concat(set.Steps...)
		g.Put(set)
	}
	return g
}

// Refs parses names that are split by commas. A name is a release's, or with a
// capital letter a Kustomization's, unless it is written Kind:name.
func Refs(names string) (refs []graph.Ref) {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
		ref := graph.Ref{Kind: graph.KindRelease, ID: ID(name)}
		if kind, rest, stated := strings.Cut(name, ":"); stated {
			ref = graph.Ref{Kind: graph.Kind(kind), ID: ID(rest)}
		} else if name != strings.ToLower(name) {
			ref.Kind = graph.KindKustomization
		}
		refs = append(refs, ref)
	}
	return refs
}
