package repo

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// clusters returns the entry point's cluster, then those behind a kubeConfig.
func (w *walk) clusters() []Cluster {
	st := w.state
	w.implyBootstrap(st.scopes[0])
	stablePath, stableName := w.stableNames()
	var clusters []Cluster
	reach := w.reached()
	for _, sc := range st.scopes {
		c := Cluster{Path: w.seed.name + sc.name, Discovered: w.seed.discovered, Objects: sc.objects, Reach: reach}
		c.StablePath, c.StableName = stablePath+sc.name, stableName
		c.NoEntryPoint, c.Bootstrap = w.seed.loose && w.self == nil, w.bootstrapOf(sc)
		c.Installations = w.installations(sc)
		c.APIs, c.APIUsers = w.manifestAPIs(sc)
		c.Appliers, c.Implied, c.Strays = w.appliersTo(sc), w.implied(sc), w.strays
		c.Whole = sc.name == "" && !w.seed.loose && w.isWholeCluster()
		if sc.name != "" {
			c.Home, c.Senders = w.senders(sc)
			c.Discovered = "the kubeConfig of a Kustomization"
		}
		for _, a := range st.applied {
			if a.target == sc {
				c.Problems = append(c.Problems, a.batch.problems...)
				c.Skipped += a.batch.skipped
			}
		}
		c.Problems = distinct(slices.Concat(c.Problems, sc.conflicts(), w.loops(sc)))
		clusters = append(clusters, c)
	}
	return clusters
}

// stableNames names the seed, and any file, from the top of the checkout or else from the root.
func (w *walk) stableNames() (path string, name func(string) string) {
	space, top := w.workspace, cmp.Or(w.bounds.Top(w.seed.near), w.seed.root)
	name = func(file string) string {
		if relative, err := filepath.Rel(top, space.disk(file)); err == nil && file != "" && file != stdinName {
			return filepath.ToSlash(relative)
		}
		return file
	}
	// Standard input and several arguments together are no place.
	if path = w.seed.name; w.seed.folder || path != "-" && path != "." {
		path = name(path)
	}
	return path, name
}

// senders returns the Kustomizations that apply to sc through a kubeConfig, and the path of their cluster.
func (w *walk) senders(sc *scope) (home string, senders []Sender) {
	for _, s := range w.state.steps {
		if s.target != sc || s.home == sc {
			continue
		}
		sender := Sender{ID: s.object.id()}
		for _, o := range s.batch.all {
			sender.Applies = append(sender.Applies, o.Ref)
		}
		for _, check := range valueAt(s.object.JSON, "/spec/healthChecks").Array() {
			id := graph.ID{Namespace: cmp.Or(check.Get("namespace").Str, s.object.Namespace), Name: check.Get("name").Str}
			sender.HealthChecks = append(sender.HealthChecks, graph.Ref{Kind: graph.Kind(check.Get("kind").Str), ID: id})
		}
		home, senders = w.seed.name+s.home.name, append(senders, sender)
	}
	return home, senders
}

// distinct reports a broken file once, however many Kustomizations build it.
func distinct(problems []policy.Finding) []policy.Finding {
	type identity struct {
		position graph.Position
		message  string
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(problems, func(p policy.Finding) bool {
		key := identity{p.Position, p.Message}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// loops reports each Kustomization that applies one of those that led to it.
func (w *walk) loops(sc *scope) (problems []policy.Finding) {
	for _, s := range w.state.steps {
		for a := s.parent; a != nil && s.target == sc; a = a.parent {
			// Whichever Kustomization holds Flux's own installation applies flux-system again.
			if a.home != sc || a.object.Name == layout.Bootstrap || w.self != nil && a.key == w.self.key {
				continue
			}
			if slices.ContainsFunc(s.batch.objects, func(o Object) bool { return keyOf(o) == a.key.objectKey }) {
				problems = append(problems, s.object.problem("/spec/path", policy.IncompleteInput,
					fmt.Sprintf("the paths of Kustomizations form a loop, which was followed once: %s -> %s", s.chain(a), a.object.id()),
					fmt.Sprintf("take %s out of what %s applies", a.object.id(), s.object.id())))
				break
			}
		}
	}
	return problems
}

// implyBootstrap adds the Kustomization that applies the entry point, if others
// depend on it. The Flux Operator and Terraform create it outside the repository.
func (w *walk) implyBootstrap(home *scope) {
	id := graph.ID{Namespace: w.seed.source.Namespace, Name: w.seed.source.Name}
	if _, defined := home.get(objectKey{"Kustomization", id.Namespace, id.Name}); defined || w.self != nil && w.operator.inputs == "" {
		return
	}
	for _, s := range w.state.steps {
		for i, entry := range valueAt(s.object.JSON, "/spec/dependsOn").Array() {
			if s.home != home || s.object.Kind != "Kustomization" ||
				id != (graph.ID{Namespace: cmp.Or(entry.Get("namespace").Str, s.object.Namespace), Name: entry.Get("name").Str}) {
				continue
			}
			home.add(Object{
				JSON:       syncObject(kustomizationVersion, "Kustomization", w.seed.source, struct{}{}),
				APIVersion: kustomizationVersion, Kind: "Kustomization", Namespace: id.Namespace, Name: id.Name,
				locate: func(string) graph.Position { return s.object.Locate(fmt.Sprintf("/spec/dependsOn/%d", i)) },
			}, nil)
			return
		}
	}
}
