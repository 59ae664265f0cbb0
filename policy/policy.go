package policy

import (
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Policy is a HelmReleasePolicy that has been validated and compiled. It is
// safe for concurrent use.
type Policy struct {
	name string
	spec Spec
	// rules configures the built-in and the custom rules alike.
	rules  map[string]RuleConfig
	custom []*Rule
	// The selectors are nil where the spec has none.
	selector, namespaceSelector labels.Selector
	// expiries holds the end of each exemption, zero for never.
	expiries []time.Time
	dead     []DeadPart
}

// Name returns the policy's name.
func (p *Policy) Name() string { return p.name }

func (p *Policy) ref() graph.Ref { return graph.Ref{Kind: flux.KindPolicy, ID: graph.ID{Name: p.name}} }

// Matches reports whether the policy applies to an object.
func (p *Policy) Matches(r *graph.Node, namespaceLabels map[string]map[string]string) bool {
	if !p.selects(r) {
		return false
	}
	if p.namespaceSelector == nil {
		return true
	}
	name := labels.Set{nameLabel: r.Namespace}
	return p.namespaceSelector.Matches(labels.Merge(namespaceLabels[r.Namespace], name))
}

// The API server gives every namespace this label; manifests do not show it.
const nameLabel = "kubernetes.io/metadata.name"

// selects is Matches without the namespaceSelector.
func (p *Policy) selects(r *graph.Node) bool {
	patterns := p.spec.Match.Namespaces
	return (len(patterns) == 0 || matchesAny(patterns, r.Namespace)) && (p.selector == nil || p.selector.Matches(labels.Set(r.Labels)))
}

// NeedsNamespaceLabels reports whether the labels of a release's namespace,
// beyond its name, decide if the policy applies to it.
func (p *Policy) NeedsNamespaceLabels(r *graph.Release) (needs bool) {
	if p.namespaceSelector == nil || !p.selects(&r.Node) {
		return false
	}
	requirements, _ := p.namespaceSelector.Requirements()
	for _, requirement := range requirements {
		if requirement.Key() != nameLabel {
			needs = true
		} else if !requirement.Matches(labels.Set{nameLabel: r.Namespace}) {
			return false
		}
	}
	return needs
}

func (p *Policy) exempts(id graph.ID, ruleID string, now time.Time) bool {
	for i, e := range p.spec.Exemptions {
		expired := !p.expiries[i].IsZero() && !now.Before(p.expiries[i])
		if !expired && slices.Contains(e.Rules, ruleID) && matches(e.Release, id.String()) {
			return true
		}
	}
	return false
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // Compile has refused bad patterns.
	return ok
}
