package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	render "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// LoadLive reads a running cluster, which reports call name. It only lists.
func LoadLive(ctx context.Context, config *rest.Config, name string) (*Cluster, error) {
	client, err := cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	state, err := cluster.Load(ctx, client)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Path: name, Graph: state.Graph, Policies: state.Policies, NamespaceLabels: state.NamespaceLabels, Stored: true}
	for ref, o := range state.Objects {
		if o.PolicySource == nil || o.PolicySource.Err == nil {
			continue
		}
		consequence := "it was not applied"
		if o.Policy != nil {
			consequence = "its last valid version was applied"
		}
		c.Problems = append(c.Problems, render.Problem{
			Incomplete: true, Object: ref,
			Message: fmt.Sprintf("the cluster's %s is not valid, so %s: %v", ref, consequence, faultsOf(o.PolicySource.Err)[0]),
		})
	}
	slices.SortFunc(c.Problems, func(a, b render.Problem) int { return strings.Compare(a.Object.Name, b.Object.Name) })
	return c, nil
}

// checkOver judges the manifests as they would stand in a live cluster. It
// leaves out the faults that the cluster has already among its other objects.
func (c *Cluster) checkOver(live, base *Cluster, in policy.Input) []policy.Finding {
	in.Graph = overlay(live.Graph, c.Graph)
	if base != nil {
		in.Base = overlay(live.Graph, base.Graph)
		for _, o := range base.Graph.Objects() {
			if c.Graph.Get(o.Ref()) == nil {
				in.Graph.Remove(o.Ref())
			}
		}
	}
	in.Policies = slices.Concat(in.Policies, c.unreplacedPolicies(live))
	in.NamespaceLabels = map[string]map[string]string{}
	maps.Copy(in.NamespaceLabels, live.NamespaceLabels)
	maps.Copy(in.NamespaceLabels, c.NamespaceLabels)

	existing := map[string]bool{}
	for _, f := range policy.Check(policy.Input{Graph: live.Graph, Policies: in.Policies, NamespaceLabels: live.NamespaceLabels, Now: in.Now}) {
		existing[f.Key()] = true
	}
	return slices.DeleteFunc(policy.Check(in), func(f policy.Finding) bool {
		ours := func(id graph.ID) bool { return c.Graph.Release(id) != nil }
		return existing[f.Key()] && c.manifests[f.Object] == nil && !slices.ContainsFunc(f.Related, ours)
	})
}

func (c *Cluster) unreplacedPolicies(live *Cluster) []*policy.Policy {
	return slices.DeleteFunc(slices.Clone(live.Policies), func(p *policy.Policy) bool { return c.policy(p.Name()) != nil })
}

// unrepaired returns the problems of the live objects that no manifest replaces.
func (c *Cluster) unrepaired(live *Cluster) []render.Problem {
	return slices.DeleteFunc(slices.Clone(live.Problems), func(p render.Problem) bool { return c.manifests[p.Object] != nil })
}

// overlay returns the live graph with the manifests applied. A release keeps
// its deployed version, which no manifest has.
func overlay(live, manifests *graph.Graph) *graph.Graph {
	g := live.Fork()
	for _, o := range manifests.Objects() {
		if r, ok := o.(*graph.Release); ok && live.Release(r.ID) != nil {
			applied := *r
			applied.Deployed = live.Release(r.ID).Deployed
			o = &applied
		}
		g.Put(o)
	}
	return g
}
