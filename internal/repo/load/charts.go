package load

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo"
)

// addCharts gives the objects what rendering the charts has shown. It does nothing if none was rendered.
func (c *Cluster) addCharts(rendered repo.Cluster, nodes []graph.Object) {
	for _, node := range nodes {
		if r, ok := node.(*graph.Release); ok {
			if made := rendered.Installations[r.ID]; made != nil {
				r.Chart, r.APIs, r.Applies = &made.Chart, made.APIs, made.Applies
			}
		} else if apis := rendered.APIs[node.Ref()]; apis != nil {
			node.Common().APIs = apis
		}
	}
	for i := range rendered.APIUsers {
		if m := &rendered.APIUsers[i]; c.Manifests[refOf(m)] == nil {
			c.Manifests[refOf(m)] = m
		}
	}
}
