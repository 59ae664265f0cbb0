package load

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo"
)

// addCharts gives the objects what rendering the charts has shown. It does nothing if none was rendered.
func (c *Cluster) addCharts(rendered repo.Cluster, nodes []graph.Object) {
	for _, node := range nodes {
		switch o := node.(type) {
		case *graph.Release:
			if made := rendered.Installations[o.ID]; made != nil {
				o.Chart, o.APIs, o.Applies = &made.Chart, made.APIs, made.Applies
			}
		case *graph.Kustomization:
			if apis := rendered.APIs[o.Ref()]; apis != nil {
				o.APIs = apis
			}
		case *graph.ResourceSet:
			if apis := rendered.APIs[o.Ref()]; apis != nil {
				o.APIs = apis
			}
		}
	}
	for i := range rendered.APIUsers {
		if m := &rendered.APIUsers[i]; c.Manifests[refOf(m)] == nil {
			c.Manifests[refOf(m)] = m
		}
	}
}
