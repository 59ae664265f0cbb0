package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

func dependencySkipsWaitRule() rule {
	return rule{
		Rule: Rule{
			ID:      "dependency-skips-wait",
			Summary: "a dependency with disableWait, which is Ready before its workloads are",
			Explanation: "Its dependents start as soon as Helm has applied its manifests, so depending on it orders very little. " +
				"Remove disableWait from its install and upgrade.",
			Direct: Warn, Batch: Warn, Severity: Warning,
		},
		check: func(in input) []Finding {
			var findings []Finding
			in.eachDependency(func(d graph.Dependency, target *graph.Release) {
				if target != nil && len(target.SkipsWait) > 0 {
					findings = append(findings, in.finding(d.Field+"/name",
						fmt.Sprintf("%s depends on %s, which has disableWait for %s and so is Ready before its workloads are",
							in.release.ID, d.ID, list(target.SkipsWait, "and")),
						fmt.Sprintf("remove disableWait from %s", d.ID), d.ID))
				}
			})
			return findings
		},
		reach: directDependents,
	}
}
