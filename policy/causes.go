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
	for i := range min(len(path)-1, maxCauses) {
		if entry, ok := entryFor(st.Graph.Dependencies(releaseRef(path[i])), path[i+1]); ok {
			places = append(places, Place{Object: releaseRef(path[i]), Field: entry.Field})
		}
	}
	return places
}

func entryFor(entries []graph.Edge, on graph.ID) (graph.Edge, bool) {
	if i := slices.IndexFunc(entries, func(d graph.Edge) bool { return d.ID == on }); i >= 0 {
		return entries[i], true
	}
	return graph.Edge{}, false
}
