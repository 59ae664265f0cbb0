package graph

import "slices"

// ChartSources returns the sources through which r gets its chart: a repository, or a HelmChart and,
// if that exists, its repository. A release whose repository is a part of its spec has none.
func (g *Graph) ChartSources(r *Release) (way []Ref) {
	for o := Object(r); o != nil; {
		references := ReferencesOf(o)
		i := slices.IndexFunc(references, func(r Reference) bool { return r.Reason == TakesChart })
		if i < 0 {
			break
		}
		way = append(way, references[i].Ref)
		if references[i].Kind != KindHelmChart || len(way) > 1 {
			break
		}
		o = g.Get(references[i].Ref)
	}
	return way
}
