package repo

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// provides returns what the CRDs and APIServices among a rendering's manifests serve.
func (b *rendering) provides() []graph.API {
	if b.served == nil {
		b.served = []graph.API{}
		for _, o := range b.objects {
			if api := apis.Of(o.APIVersion, o.Kind); apis.Defines(api) && !o.Unmanaged {
				b.served = append(b.served, apis.Served(api, o.Whole())...)
			}
		}
	}
	return b.served
}

// manifestAPIs returns the APIs of what each Kustomization and ResourceSet of a cluster applies,
// with the zero Ref for its other manifests.
func (w *walk) manifestAPIs(sc *scope) map[graph.Ref]*graph.APIs {
	byApplier := map[graph.Ref]*graph.APIs{}
	for _, a := range w.state.applied {
		// One that was saved from a cluster and not built keeps what its inventory tells.
		if a.target != sc || a.rendering.installation != nil || len(a.rendering.objects) == 0 {
			continue
		}
		var applier graph.Ref
		if a.by != nil && a.by.home == sc {
			applier = a.owner()
		}
		own := byApplier[applier]
		if own == nil {
			own = &graph.APIs{}
			byApplier[applier] = own
		}
		for _, api := range a.rendering.provides() {
			own.Provides = append(own.Provides, graph.ProvidedAPI{API: api})
		}
		for _, o := range a.rendering.objects {
			api := apis.Of(o.APIVersion, o.Kind)
			// Only with charts is there a version of Kubernetes to hold its own APIs against.
			if o.Unmanaged || !apis.MayLack(api) || w.Charts == nil && apis.IsBuiltin(api.Group) || graph.Unresolved(o.APIVersion) {
				continue
			}
			own.Uses = append(own.Uses, graph.UsedAPI{
				API: api, Object: graph.Ref{Kind: graph.Kind(o.Kind), ID: o.ID()}, Preinstalled: apis.Preinstalled(api.Group, w.ProvidedAPIs),
			})
		}
		if w.Charts != nil {
			own.Uses = w.Charts.Mark(own.Uses)
		}
	}
	return byApplier
}

// served is the APIs of each cluster, by the key of its scope.
type served struct {
	bare apis.Set
	// providers counts the renderings that provide each API.
	providers map[string]map[graph.API]int
	sets      map[string]apis.Set
}

// servedAPIs adds up what the manifests and the charts rendered so far provide.
func (w *walk) servedAPIs() served {
	all := served{w.Charts.BareAPIs(), map[string]map[graph.API]int{}, map[string]apis.Set{}}
	add := func(cluster string, api graph.API) {
		if all.providers[cluster] == nil {
			all.providers[cluster] = map[graph.API]int{}
		}
		all.providers[cluster][api]++
	}
	for _, a := range w.state.applied {
		for _, api := range a.rendering.provides() {
			add(a.target.key, api)
		}
		if made := a.rendering.installation; made != nil && made.APIs != nil {
			for _, p := range made.APIs.Provides {
				add(a.target.behind(made.APIs.Cluster), p.API)
			}
		}
	}
	return all
}

// to returns what a release finds in its cluster when it is installed after all the others.
func (all served) to(s *step) apis.Set {
	cluster, own := s.home.behind(flux.KubeConfigOf(s.object.JSON, s.object.Namespace).String()), map[graph.API]int{}
	if made := s.rendering.installation; made != nil && made.APIs != nil {
		for _, p := range made.APIs.Provides {
			own[p.API]++
		}
	}
	set, known := all.sets[cluster]
	if known && len(own) == 0 {
		return set
	}
	var others []graph.API
	for api, providers := range all.providers[cluster] {
		if providers > own[api] {
			others = append(others, api)
		}
	}
	if set = all.bare.With(others...); len(own) == 0 {
		all.sets[cluster] = set
	}
	return set
}
