package graph

// ChartSources returns the sources through which r gets its chart: a repository, or a HelmChart and,
// if that exists, its repository. A release whose repository is a part of its spec has none.
func (g *Graph) ChartSources(r *Release) (way []Ref) {
	if way = r.Referenced(TakesChart); r.ChartRef != nil {
		way = []Ref{*r.ChartRef}
	} else if len(way) == 0 {
		return nil
	}
	if chart := g.Get(way[0]); chart != nil && way[0].Kind == KindHelmChart {
		return append(way[:1], chart.Common().Referenced(TakesChart)...)
	}
	return way[:1]
}
