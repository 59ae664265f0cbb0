package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

const crossNamespace = "cross-namespace"

var crossNamespaceRule = &Rule{
	ID:      crossNamespace,
	Summary: "a dependency on a release in a namespace that is not allowed",
	Explanation: "The release depends on one in a namespace that the policy does not allow. Remove the dependency, or ask " +
		"the policy's owners to add that namespace to allow.",
	Direct: Off, Batch: Off,
	check: func(in input) []Finding {
		var findings []Finding
		for _, d := range in.release.Dependencies {
			seen := slices.ContainsFunc(findings, func(f Finding) bool { return f.Related[0] == d.ID })
			if seen || !forbids(in.config, in.release.Namespace, d.ID) {
				continue
			}
			f := in.finding(d.Field+"/namespace",
				fmt.Sprintf("%s may not depend on %s, which is in another namespace", in.release.ID, d.ID),
				"depend only on releases in "+list(append([]string{in.release.Namespace}, in.config.Allow...), "or"), d.ID)
			f.Advisory = in.undecided(d.Namespace) || in.undecided(in.release.Namespace)
			findings = append(findings, f)
		}
		return append(findings, forbiddenSources(in)...)
	},
}

func forbiddenSources(in input) (findings []Finding) {
	for _, r := range in.release.References {
		if in.config.IncludeSources && r.Reason == graph.TakesChart && forbids(in.config, in.release.Namespace, r.ID) {
			f := in.finding(r.Field+"/namespace",
				fmt.Sprintf("%s may not take its chart from %s, which is in another namespace", in.release.ID, r.Ref),
				"use only sources in "+list(append([]string{in.release.Namespace}, in.config.Allow...), "or"))
			f.Subject, f.Advisory = r.Ref.String(), in.undecided(r.Namespace) || in.undecided(in.release.Namespace)
			findings = append(findings, f)
		}
	}
	return findings
}

func forbids(config RuleConfig, namespace string, target graph.ID) bool {
	return target.Namespace != namespace && !matchesAny(config.Allow, target.Namespace)
}

// forbiddenTo returns a test of whether cross-namespace refuses an object a new dependency.
func forbiddenTo(st *state, o graph.Object) func(graph.ID) bool {
	settings := st.settings(crossNamespaceRule, o.Common())
	return func(id graph.ID) bool {
		return slices.ContainsFunc(settings, func(s setting) bool {
			return s.action == Deny && (!s.waivable || !waives(o, crossNamespace)) && forbids(s.config, o.Common().Namespace, id)
		})
	}
}
