package policy

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// maxCauses bounds the places that a finding about a long chain lists.
const maxCauses = 100

// versionPlaces returns where a release's version is declared. The release may be nil.
func versionPlaces(r *graph.Release) []Place {
	switch {
	case r == nil:
		return nil
	case r.ChartRef == nil:
		return []Place{{Object: r.Ref(), Field: "/spec/chart/spec/version"}, {Object: r.Ref(), Field: "/spec/chart/spec/ref"}, {Object: r.Ref(), Field: "/spec/chart/spec/sourceRef/kind"}}
	}
	return []Place{{Object: *r.ChartRef, Field: "/spec/version"}, {Object: *r.ChartRef, Field: "/spec/ref"}, {Object: r.Ref(), Field: "/spec/chartRef"}}
}

// edgePlaces returns the entries by which each release of a path depends on the next.
func edgePlaces(st *state, path []graph.ID) (places []Place) {
	for pair := range min(len(path)-1, maxCauses) {
		if r := st.Graph.Release(path[pair]); r.DependsOn(path[pair+1]) {
			places = append(places, Place{Object: r.Ref(), Field: entryField(r, path[pair+1])})
		}
	}
	return places
}

// entryField points at r's first entry for a release, which it must depend on.
func entryField(r *graph.Release, on graph.ID) string {
	entry, _ := entryFor(r.Dependencies, on)
	return entry.Field
}

func entryFor(entries []graph.Edge, on graph.ID) (graph.Edge, bool) {
	if i := slices.IndexFunc(entries, func(d graph.Edge) bool { return d.ID == on }); i >= 0 {
		return entries[i], true
	}
	return graph.Edge{}, false
}
