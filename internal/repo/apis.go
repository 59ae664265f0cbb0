package repo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
)

// noteAPIs remembers an object that is no part of the graph, if it adds an API or needs one that is added.
func (b *batch) noteAPIs(o Object) {
	if api := apis.Of(o.APIVersion, o.Kind); o.JSON == nil && (apis.Defines(api) || !apis.IsBuiltin(api.Group)) {
		b.custom = append(b.custom, o)
	}
}

// provides returns what the CRDs and APIServices among a batch's manifests serve.
func (b *batch) provides() []graph.API {
	if b.served == nil {
		b.served = []graph.API{}
		for _, o := range b.custom {
			if api := apis.Of(o.APIVersion, o.Kind); apis.Defines(api) {
				b.served = append(b.served, apis.Served(api, o.WithValues())...)
			}
		}
	}
	return b.served
}

// marked returns a copy of uses that tells which groups the cluster has from the start, as it has Flux's own.
func (w *walk) marked(uses []graph.UsedAPI) []graph.UsedAPI {
	uses = slices.Clone(uses)
	for i, u := range uses {
		uses[i].Preinstalled = strings.HasSuffix(u.Group, ".fluxcd.io") || u.Group == "fluxcd.controlplane.io" || slices.Contains(w.Charts.BareAPIs().Groups, u.Group)
	}
	return uses
}

// manifestAPIs returns the APIs of what each Kustomization and ResourceSet of a cluster applies,
// with the zero Ref for its other manifests, and the objects of those APIs that are not in Cluster.Objects.
func (w *walk) manifestAPIs(sc *scope) (byApplier map[graph.Ref]*graph.APIs, users []Object) {
	if w.Charts == nil {
		return nil, nil
	}
	appliers := map[*batch]graph.Ref{}
	for _, s := range w.state.steps {
		if s.home == sc {
			appliers[s.batch] = graph.Ref{Kind: graph.Kind(s.object.Kind), ID: s.object.id()}
		}
	}
	byApplier = map[graph.Ref]*graph.APIs{}
	for _, a := range w.state.applied {
		if a.target != sc || a.batch.installation != nil {
			continue
		}
		own := byApplier[appliers[a.batch]]
		if own == nil {
			own = &graph.APIs{}
			byApplier[appliers[a.batch]] = own
		}
		for _, api := range a.batch.provides() {
			own.Provides = append(own.Provides, graph.ProvidedAPI{API: api})
		}
		for _, o := range slices.Concat(a.batch.objects, a.batch.custom) {
			api := apis.Of(o.APIVersion, o.Kind)
			if apis.IsBuiltin(api.Group) || graph.Unresolved(o.APIVersion) {
				continue
			}
			if o.JSON == nil {
				o.JSON, o.withValues = fmt.Appendf(nil, `{"apiVersion":%q}`, o.APIVersion), nil
			}
			own.Uses, users = append(own.Uses, graph.UsedAPI{API: api, Object: graph.Ref{Kind: graph.Kind(o.Kind), ID: o.id()}}), append(users, o)
		}
		own.Uses = w.marked(own.Uses)
	}
	return byApplier, users
}

// served is the APIs of each cluster, by the name of its scope.
type served struct {
	bare apis.Set
	// providers counts the batches that provide each API.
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
		for _, api := range a.batch.provides() {
			add(a.target.name, api)
		}
		if made := a.batch.installation; made != nil && made.APIs != nil {
			for _, p := range made.APIs.Provides {
				add(a.target.name+made.APIs.Cluster, p.API)
			}
		}
	}
	return all
}

// to returns what a release finds in its cluster when it is installed after all the others.
func (all served) to(s *step) apis.Set {
	cluster, own := s.home.name+kubeConfigOf(s.object), map[graph.API]int{}
	if made := s.batch.installation; made != nil && made.APIs != nil {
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
