package check

import (
	"maps"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// over returns the manifests as they would stand in a live cluster.
func over(c, live, base *repo.Cluster, in policy.Input) policy.Input {
	in.Graph, in.OnlyNamespace = overlay(live.Graph, c.Graph), live.OnlyNamespace
	in.Graph.Namespaces = lackingIn(live, c.Graph.Namespaces)
	in.Inventory = c.Inventory.Over(live.Inventory)
	if base != nil {
		in.Base, in.BaseInventory = overlay(live.Graph, base.Graph), base.Inventory.Over(live.Inventory)
		in.Base.Namespaces = lackingIn(live, base.Graph.Namespaces)
		in.Former = &policy.Governance{Policies: slices.Concat(in.Former.Policies, unreplacedPolicies(base, live)), NamespaceLabels: labelsOver(live, base)}
		for _, o := range base.Graph.Objects() {
			if c.Graph.Get(o.Ref()) == nil {
				in.Graph.Remove(o.Ref())
			}
		}
	}
	in.Policies = slices.Concat(in.Policies, slices.DeleteFunc(unreplacedPolicies(c, live), func(p *policy.Policy) bool {
		return base != nil && policyNamed(base, p.Name()) != nil // The change deletes it.
	}))
	in.NamespaceLabels = labelsOver(live, c)
	return in
}

func labelsOver(live, c *repo.Cluster) map[string]map[string]string {
	labels := map[string]map[string]string{}
	maps.Copy(labels, live.NamespaceLabels)
	maps.Copy(labels, c.NamespaceLabels)
	return labels
}

// checkOver judges what over has returned. It leaves out the faults that the cluster has already among its other objects.
func checkOver(c, live *repo.Cluster, in policy.Input) []policy.Finding {
	existing := map[string]bool{}
	for _, f := range policy.Check(policy.Input{Graph: live.Graph, Inventory: live.Inventory, Policies: in.Policies, NamespaceLabels: live.NamespaceLabels, Now: in.Now, OnlyNamespace: live.OnlyNamespace}) {
		existing[f.Key()] = true
	}
	return slices.DeleteFunc(policy.Check(in), func(f policy.Finding) bool {
		ours := func(id graph.ID) bool { return c.Graph.Release(id) != nil }
		return existing[f.Key()] && c.Inventory.Get(f.Object) == nil && !slices.ContainsFunc(f.Related, ours)
	})
}

// lackingIn returns the namespaces with those that a live cluster has, or may have, as there from the start.
func lackingIn(live *repo.Cluster, namespaces []graph.Namespace) []graph.Namespace {
	namespaces = slices.Clone(namespaces)
	for i, n := range namespaces {
		if _, has := live.NamespaceLabels[n.Name]; has || live.OnlyNamespace != "" {
			namespaces[i].Creators = []graph.Ref{{}}
		}
	}
	return namespaces
}

func unreplacedPolicies(c, live *repo.Cluster) []*policy.Policy {
	return slices.DeleteFunc(slices.Clone(live.Policies), func(p *policy.Policy) bool { return policyNamed(c, p.Name()) != nil })
}

// unrepaired returns the problems of the live objects that no manifest replaces.
func unrepaired(c, live *repo.Cluster) []policy.Finding {
	return slices.DeleteFunc(slices.Clone(live.Problems), func(p policy.Finding) bool { return c.Inventory.Get(p.Object) != nil })
}

// overlay returns the live graph with the manifests applied. A release keeps
// its deployed version, which no manifest has.
func overlay(live, manifests *graph.Graph) *graph.Graph {
	g := live.Fork()
	g.LooseAPIs = manifests.LooseAPIs
	byHand := map[graph.Ref]bool{}
	maps.Copy(byHand, live.ByHand)
	maps.Copy(byHand, manifests.ByHand)
	g.ByHand = byHand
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
