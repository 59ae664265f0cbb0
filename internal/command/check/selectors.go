package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	render "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// undecidedSelectors returns a Problem for each policy that selects by the
// labels of a Namespace that is not known.
func (c *Cluster) undecidedSelectors(o Options) (problems []render.Problem) {
	const shown = 3
	if c.Stored {
		return nil
	}
	policies := slices.Concat(c.Policies, o.Policies)
	if o.Live != nil {
		policies = append(policies, c.unreplacedPolicies(o.Live)...)
	}
	for _, p := range policies {
		unknown := c.unknownNamespaces(p, o.Live)
		if o.Base != nil {
			was := p
			if slices.Contains(c.Policies, p) {
				was = o.Base.policy(p.Name())
			}
			for namespace := range o.Base.unknownNamespaces(was, o.Live) {
				delete(unknown, namespace)
			}
		}
		if len(unknown) == 0 {
			continue
		}
		names := slices.Sorted(maps.Keys(unknown))
		list := strings.Join(names[:min(shown, len(names))], ", ")
		if len(names) > shown {
			list += fmt.Sprintf(" and %d more", len(names)-shown)
		}
		problem := render.Problem{
			Incomplete: true, Object: graph.Ref{Kind: flux.KindPolicy, ID: graph.ID{Name: p.Name()}},
			Message: fmt.Sprintf("HelmReleasePolicy %s selects namespaces by label, but the manifests have no Namespace for %s: each was taken to have no labels", p.Name(), list),
			Fix:     "add the Namespaces to the manifests, or take their labels from the cluster with --cluster",
		}
		if o.Live != nil {
			problem.Fix = "add the Namespaces to the manifests: the cluster lacks them too"
		}
		if m := c.manifests[problem.Object]; m != nil && slices.Contains(c.Policies, p) {
			problem.Position = m.Locate("/spec/match/namespaceSelector")
		}
		problems = append(problems, problem)
	}
	return problems
}

func (c *Cluster) unknownNamespaces(p *policy.Policy, live *Cluster) map[string]bool {
	if p == nil {
		return nil
	}
	unknown := map[string]bool{}
	for _, r := range c.Graph.Releases() {
		if p.NeedsNamespaceLabels(r) && !c.hasNamespace(r.Namespace) && (live == nil || !live.hasNamespace(r.Namespace)) {
			unknown[r.Namespace] = true
		}
	}
	return unknown
}

func (c *Cluster) hasNamespace(name string) bool {
	_, has := c.NamespaceLabels[name]
	return has
}

func (c *Cluster) policy(name string) *policy.Policy {
	if i := slices.IndexFunc(c.Policies, func(p *policy.Policy) bool { return p.Name() == name }); i >= 0 {
		return c.Policies[i]
	}
	return nil
}
