package waits

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Provider is an API with the object that installs it, which for a loose manifest is the zero Ref.
type Provider struct {
	graph.ProvidedAPI
	By graph.Ref
	// Live is that of its APIs.
	Live bool
}

// Providers has what installs the APIs of each cluster and group.
type Providers map[[2]string][]Provider

// ProvidersOf indexes the APIs that the graph's objects provide. It does not follow later changes.
func ProvidersOf(g *graph.Graph) Providers {
	p := Providers{}
	add := func(by graph.Ref, apis *graph.APIs) {
		if apis == nil {
			return
		}
		for _, api := range apis.Provides {
			key := [2]string{apis.Cluster, api.Group}
			p[key] = append(p[key], Provider{api, by, apis.Live})
		}
	}
	add(graph.Ref{}, g.LooseAPIs)
	for o := range g.All() {
		add(o.Ref(), o.Common().APIs)
	}
	for _, providers := range p {
		slices.SortStableFunc(providers, func(a, b Provider) int { return a.By.Compare(b.By) })
	}
	return p
}

// OfKind returns, sorted by object, the providers of an API's kind in any version. An
// APIService counts for each kind of its version, and an inventory for all of its group.
func (p Providers) OfKind(cluster string, api graph.API) []Provider {
	return slices.DeleteFunc(slices.Clone(p[[2]string{cluster, api.Group}]), func(p Provider) bool {
		return p.Kind != api.Kind && api.Kind != "" && (p.Kind != "" || !p.Serves(api))
	})
}

// Serves reports whether a provider of an API's kind has its version.
func (p Provider) Serves(api graph.API) bool { return p.Live || p.Version == api.Version }

// Awaited returns the objects of which one must have applied its CRDs before user can use an API.
// There are none if the API is there anyway, comes with user itself, or comes from nothing that is known.
func (p Providers) Awaited(user graph.Ref, cluster string, use graph.UsedAPI) (awaited []graph.Ref) {
	providers := p.OfKind(cluster, use.API)
	for _, provider := range providers {
		switch {
		case use.Preinstalled, provider.Live, provider.By == user, provider.By == graph.Ref{}:
			return nil
		case provider.Serves(use.API):
			awaited = append(awaited, provider.By)
		}
	}
	return slices.Compact(awaited)
}

func provides(a *graph.APIs, group string) bool {
	return slices.ContainsFunc(a.Provides, func(p graph.ProvidedAPI) bool { return p.Group == group })
}
