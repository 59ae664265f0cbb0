package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

var floatingVersionRule = &Rule{
	ID:      "floating-version",
	Summary: "a dependency whose own range reaches outside the range asked of it",
	Explanation: "The dependency's own range reaches outside the range asked of it, so a new chart can break it with no " +
		"write that a webhook sees. Pin it, or narrow its range.",
	Direct: Warn, Batch: Warn, Severity: Warning,
	readsVersions: true,
	check: func(in input) []Finding {
		var findings []Finding
		in.eachDemand(func(d demand, target *graph.Release, declared graph.Declared) {
			if d.fit(declared) == partlyInside && !d.excludes(target.FetchedVersion) {
				findings = append(findings, in.finding(d.field,
					fmt.Sprintf("%s needs %s %s, but it floats within %s%s", d.from, d.on, d, declared, running(target)),
					fmt.Sprintf("pin the version of %s, or narrow it to this range", d.on), d.on).Because(versionPlaces(target)...))
			}
		})
		return findings
	},
	reach: directDependents,
}
