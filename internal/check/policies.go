package check

import (
	"slices"

	"github.com/helmlatch/helmlatch/policy"
)

// PolicyReach says how many of a cluster's releases a policy matches.
type PolicyReach struct {
	Name     string `json:"name"`
	Releases int    `json:"releases"`
}

func reachOf(in policy.Input) (all []PolicyReach) {
	releases := in.Graph.Releases()
	for _, p := range in.Policies {
		reach := PolicyReach{Name: p.Name()}
		for _, r := range releases {
			if p.Matches(&r.Node, in.NamespaceLabels) {
				reach.Releases++
			}
		}
		all = append(all, reach)
	}
	return all
}

// dropMatchedElsewhere spares a policy that several clusters share, and that is meant for some of them.
func (r *Result) dropMatchedElsewhere() {
	matched := map[string]bool{}
	for _, c := range r.Clusters {
		for _, p := range c.Policies {
			matched[p.Name] = matched[p.Name] || p.Releases > 0
		}
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Rule == policy.UnmatchedPolicy && matched[f.Object.Name] })
}
