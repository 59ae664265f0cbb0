package policy

import (
	"cmp"
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

var breaksDependentsRule = &Rule{
	ID:      "breaks-dependents",
	Summary: "a change to a release, or to its OCIRepository or HelmChart, that leaves a dependent's range",
	Explanation: "The write would move a release out of a dependent's range. Move both in one commit. By hand, widen the " +
		"range, bump the dependency, then narrow the range.",
	Direct: Deny, Batch: Warn,
	readsVersions: true,
	checkWrite: func(in input) []Finding {
		if in.write.New == nil {
			return nil
		}
		declared := in.Graph.Version(in.release)
		var was graph.Declared
		if previous := in.previous(); previous != nil {
			was = in.before.Graph.Version(previous)
		}
		if !declared.Known() || was.Known() && was.String() == declared.String() && was.Set().SubsetOf(declared.Set()) {
			return nil
		}
		demands, findings := demandsOn(in.state, in.release.ID, neighbourWork("breaks-dependents"))
		for _, d := range demands {
			dependent := in.Graph.Release(d.from)
			if dependent.ID == in.release.ID || dependent.Terminating || d.fit(declared) != outside || d.fit(was) == outside {
				continue
			}
			findings = append(findings, Finding{
				Object:   in.write.New.Ref(),
				Related:  []graph.ID{dependent.ID},
				Message:  fmt.Sprintf("%s would be at %s, but %s needs %s", in.release.ID, declared, in.name(dependent.ID), d),
				Fix:      cmp.Or(prereleaseHint(d, declared.Exact()), lockstepFix),
				RestsOn:  []graph.ID{in.release.ID},
				Advisory: in.thirdParty(dependent) && !in.before.met(d, in.previous()),
			})
		}
		return findings
	},
}
