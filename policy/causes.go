package policy

import (
	"github.com/helmlatch/helmlatch/graph"
)

// Place is a field of an object, as a JSON pointer. The field may be absent.
type Place struct {
	Object graph.Ref
	Field  string
}

// maxCauses bounds the places that a finding about a long chain lists.
const maxCauses = 100

// because adds to a finding's causes.
func (f Finding) because(places ...Place) Finding {
	f.Causes = append(f.Causes, places...)
	return f
}

// versionPlaces returns where a release's version is declared. The release may be nil.
func versionPlaces(r *graph.Release) []Place {
	switch {
	case r == nil:
		return nil
	case r.ChartRef == nil:
		return []Place{{r.Ref(), "/spec/chart/spec/version"}, {r.Ref(), "/spec/chart/spec/ref"}, {r.Ref(), "/spec/chart/spec/sourceRef/kind"}}
	}
	return []Place{{*r.ChartRef, "/spec/version"}, {*r.ChartRef, "/spec/ref"}, {r.Ref(), "/spec/chartRef"}}
}

// edgePlaces returns the entries by which each release of a path depends on the next.
func edgePlaces(st *state, path []graph.ID) (places []Place) {
	for pair := range min(len(path)-1, maxCauses) {
		if r := st.Graph.Release(path[pair]); r.DependsOn(path[pair+1]) {
			places = append(places, Place{r.Ref(), entryField(r, path[pair+1])})
		}
	}
	return places
}
