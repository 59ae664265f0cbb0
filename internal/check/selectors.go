package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// undecidedSelectors returns a finding for each policy that selects by the
// labels of a Namespace that is not known.
func undecidedSelectors(c *repo.Cluster, o Options) (problems []policy.Finding) {
	const shown = 3
	if c.Stored {
		return nil
	}
	policies := slices.Concat(c.Policies, o.Policies)
	if o.Live != nil {
		policies = append(policies, unreplacedPolicies(c, o.Live)...)
	}
	for _, p := range policies {
		unknown := unknownNamespaces(c, p, o.Live)
		if o.Base != nil {
			was := p
			if slices.Contains(c.Policies, p) {
				was = policyNamed(o.Base, p.Name())
			}
			for namespace := range unknownNamespaces(o.Base, was, o.Live) {
				delete(unknown, namespace)
			}
		}
		if len(unknown) == 0 {
			continue
		}
		list := termtext.Some(slices.Sorted(maps.Keys(unknown)), shown)
		problem := policy.Finding{
			Rule: policy.IncompleteInput, Object: graph.Ref{Kind: flux.KindPolicy, ID: graph.ID{Name: p.Name()}},
			Message: fmt.Sprintf("HelmReleasePolicy %s selects namespaces by label, but the manifests have no Namespace for %s: each was taken to have no labels", p.Name(), list),
			Fix:     "add the Namespaces to the manifests, or take their labels from the cluster with --cluster",
		}
		if o.Live != nil {
			problem.Fix = "add the Namespaces to the manifests: the cluster lacks them too"
		}
		if m := c.Inventory.Get(problem.Object); m != nil && slices.Contains(c.Policies, p) {
			problem.Position = m.Locate("/spec/match/namespaceSelector")
		}
		problems = append(problems, problem)
	}
	return problems
}

func unknownNamespaces(c *repo.Cluster, p *policy.Policy, live *repo.Cluster) map[string]bool {
	if p == nil {
		return nil
	}
	unknown, labels := map[string]bool{}, labelsOver(cmp.Or(live, c), c)
	for _, r := range c.Graph.Releases() {
		if _, known := labels[r.Namespace]; !known && p.NeedsNamespaceLabels(r) {
			unknown[r.Namespace] = true
		}
	}
	return unknown
}

func policyNamed(c *repo.Cluster, name string) *policy.Policy {
	if i := slices.IndexFunc(c.Policies, func(p *policy.Policy) bool { return p.Name() == name }); i >= 0 {
		return c.Policies[i]
	}
	return nil
}
