package policy

import (
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
)

func TestAdviceOnUndeclaredDependenciesNeverClosesACycle(t *testing.T) {
	api := func(name string) graph.API {
		return graph.API{Group: name + ".example.com", Version: "v1", Kind: "Thing"}
	}
	release := func(name, uses string, dependsOn ...string) *graph.Release {
		r := &graph.Release{Node: graph.Node{ID: graph.ID{Namespace: "apps", Name: name}, APIs: &graph.APIs{
			Provides: []graph.ProvidedAPI{{API: api(name)}}, Uses: []graph.UsedAPI{{API: api(uses), Guarded: true}},
		}}}
		for _, other := range dependsOn {
			r.Dependencies = append(r.Dependencies, graph.Dependency(graph.KindRelease, graph.ID{Namespace: "apps", Name: other}, ""))
		}
		return r
	}
	kustomization := func(name string, applies *graph.Release, dependsOn ...graph.Edge) *graph.Kustomization {
		return &graph.Kustomization{Node: graph.Node{ID: graph.ID{Namespace: "apps", Name: name}, Applies: []graph.Ref{applies.Ref()}, Dependencies: dependsOn}, Wait: true}
	}
	user, provider := release("a", "b"), release("b", "b")
	first := kustomization("first", user)
	crds := &graph.Kustomization{Node: graph.Node{ID: graph.ID{Namespace: "infra", Name: "crds"}, APIs: provider.APIs}}
	const cycle = "an entry in dependsOn would close a cycle"
	for name, c := range map[string]struct {
		objects []graph.Object
		fixes   []string
	}{
		"a ring of uses":          {[]graph.Object{user, release("b", "c"), release("c", "a")}, []string{"add `{name: b, namespace: apps}`", "add `{name: c, namespace: apps}`", cycle}},
		"a provider that waits":   {[]graph.Object{user, release("b", "b", "a")}, []string{cycle}},
		"a later Kustomization":   {[]graph.Object{user, provider, first, kustomization("second", provider, graph.Dependency(graph.KindKustomization, first.ID, ""))}, []string{cycle}},
		"a Kustomization of CRDs": {[]graph.Object{user, first, crds}, []string{"add `{name: crds, namespace: infra}` to spec.dependsOn of Kustomization apps/first"}},
	} {
		var fixes []string
		for _, f := range Check(Input{Graph: graph.New(c.objects...)}) {
			if f.Rule == "undeclared-dependency" {
				fixes = append(fixes, f.Fix)
			}
		}
		if len(fixes) != len(c.fixes) {
			t.Fatalf("%s: got %q, want %q", name, fixes, c.fixes)
		}
		for i, want := range c.fixes {
			if !strings.HasPrefix(fixes[i], want) {
				t.Errorf("%s: got %q, want %q", name, fixes[i], want)
			}
		}
	}
}
