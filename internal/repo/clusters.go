package repo

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// clusters returns the entry point's cluster, then those behind a kubeConfig.
func (w *walk) clusters() (clusters []*Cluster) {
	st, reach := w.state, visitedBy(w.state, w.sources.asked)
	w.start.imply(st)
	stablePath, stableName := w.stableNames(w.seed)
	for i, sc := range st.scopes {
		w.sources.imply(sc)
		sc.CRDs = w.CRDs
		sc.Flux = sc.installed()
		c := &Cluster{
			Path: w.seed.name, StablePath: stablePath, StableName: stableName, Discovered: w.seed.discovered, Visited: reach,
			NoEntryPoint: w.start.isNone(), Inventory: sc.Cluster, Senders: st.senders(sc),
		}
		if sc.home != nil {
			c.Home, c.Discovered = clusters[slices.Index(st.scopes, sc.home)], "the kubeConfig of a Kustomization"
			suffix := sc.suffix(st.scopes[:i])
			c.Path, c.StablePath, c.Home.Remotes = c.Home.Path+suffix, c.Home.StablePath+suffix, append(c.Home.Remotes, c)
		} else if !w.seed.loose && w.start.isWholeCluster() {
			sc.Listed = flux.NamespacedKinds()
			search := straySearch{loader: w.loader, used: st.files(), root: w.seed.root, source: w.sources.own(sc)}
			maps.Copy(search.used, reach.Files)
			c.strays = &search
		}
		for _, a := range st.applied {
			if a.target == sc {
				c.Problems = append(c.Problems, a.rendering.problems...)
				c.Skipped += a.rendering.skipped
			}
		}
		c.Problems = distinct(slices.Concat(c.Problems, sc.conflicts(), st.loops(sc), st.undecrypted(sc)))
		nodes := c.decode()
		sc.Flux.SetDefaults(nodes)
		st.link(sc, nodes)
		st.addCharts(c, sc, nodes)
		c.makeGraph(nodes, w.manifestAPIs(sc))
		c.Graph.ByHand = st.byHand(sc, c.Graph)
		if sc.Listed != nil {
			c.Graph.Namespaces = namespacesOf(sc.Cluster, c.Graph)
		}
		st.addUnknowns(sc, c.Graph)
		if c.NoEntryPoint {
			sc.AddUnknown(inventory.Unknown{Cause: inventory.NoEntryPoint})
		}
		clusters = append(clusters, c)
	}
	clusters[0].Unchecked = w.unchecked
	return clusters
}

// suffix returns what a cluster behind a kubeConfig adds to the path of its home.
func (s *scope) suffix(earlier []*scope) string {
	k := s.kubeConfig
	suffix := strings.TrimSuffix("@"+k.ID.String()+"#"+k.Key, "#")
	// A Secret and a ConfigMap may have one name.
	if slices.ContainsFunc(earlier, func(e *scope) bool { return e.home == s.home && e.kubeConfig.ID == k.ID && e.kubeConfig.Key == k.Key }) {
		suffix += "@" + string(k.Kind)
	}
	return suffix
}

// owner returns the zero Ref for a seed.
func (a applied) owner() graph.Ref {
	if a.by == nil {
		return graph.Ref{}
	}
	return a.by.key.Ref
}

// senders returns the Kustomizations that apply to sc through a kubeConfig.
func (st *state) senders(sc *scope) (senders []Sender) {
	for _, s := range st.steps {
		if s.target != sc || s.home == sc {
			continue
		}
		sender := Sender{ID: s.object.ID(), HealthChecks: s.spec.HealthChecks}
		for _, o := range s.rendering.objects {
			sender.Applies = append(sender.Applies, o.Ref())
		}
		senders = append(senders, sender)
	}
	return senders
}

// byHand returns what a cluster has before Flux applies anything, so that nothing waits for it in vain.
func (st *state) byHand(sc *scope, g *graph.Graph) map[graph.Ref]bool {
	byHand := map[graph.Ref]bool{}
	var used []flux.SourceRef
	for _, s := range st.steps {
		if s.home == sc && s.object.Is(graph.KindKustomization) {
			used = append(used, s.spec.SourceRef)
		}
	}
	for _, o := range sc.generators {
		for _, use := range generatorUses(o.JSON, o.Namespace) {
			used = append(used, use.source)
		}
	}
	for _, source := range used {
		if !byHand[source.Ref()] && st.start.isOwn(sc, source) {
			byHand[source.Ref()] = true
		}
	}
	for _, o := range sc.All() {
		if sc.Listed[o.Ref().Kind] && o.Owner == (graph.Ref{}) && !o.Unmanaged && o.Locator != nil {
			byHand[o.Ref()] = true
		}
	}
	for _, ref := range g.BootstrapNeeds() {
		if sc.home == nil && g.Get(ref) != nil && slices.ContainsFunc(sc.Copies(ref), st.start.appliesByHand) {
			byHand[ref] = true
		}
	}
	return byHand
}

// stableNames names the seed, and any file, from the top of the checkout or else from the root.
func (w *workspace) stableNames(s *seed) (path string, name func(string) string) {
	top := cmp.Or(w.bounds.Top(s.near), s.root)
	name = func(file string) string {
		if relative, err := filepath.Rel(top, w.disk(file)); err == nil && file != "" && file != stdinName {
			return filepath.ToSlash(relative)
		}
		return file
	}
	// Standard input and several arguments together are no place.
	if path = s.name; s.folder || path != "-" && path != "." {
		path = name(path)
	}
	return path, name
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
func (st *state) loops(sc *scope) (problems []policy.Finding) {
	for _, s := range st.steps {
		for a := s.parent; a != nil && s.target == sc; a = a.parent {
			// Whichever Kustomization holds Flux's own installation applies flux-system again.
			if a.home != sc || a.object.Name == layout.Bootstrap || st.start.isSelf(a) {
				continue
			}
			if slices.ContainsFunc(s.rendering.objects, func(o *inventory.Object) bool { return !o.Unmanaged && o.Ref() == a.key.Ref }) {
				problems = append(problems, findingAt(s.object, "/spec/path", policy.IncompleteInput,
					fmt.Sprintf("the paths of Kustomizations form a loop, which was followed once: %s -> %s", s.chain(a), a.object.ID()),
					fmt.Sprintf("take %s out of what %s applies", a.object.ID(), s.object.ID())))
				break
			}
		}
	}
	return problems
}
