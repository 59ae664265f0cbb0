package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/helmlatch/helmlatch/graph"
)

const versionMismatch = "version-mismatch"

const lockstepFix = "to move both by hand, widen the range, bump the dependency, then narrow the range"

var versionMismatchRule = &Rule{
	ID:      versionMismatch,
	Summary: "a dependency whose declared version is outside the range",
	Explanation: "The dependency's version is outside the range, so the release is neither installed nor upgraded. Change " +
		"the version, or widen the range with helmlatch fix --rule version-mismatch.",
	Direct: Deny, Batch: Warn, Severity: Error,
	readsVersions: true,
	check: func(in input) []Finding {
		var findings []Finding
		in.eachDemand(func(d demand, target *graph.Release, declared graph.Declared) {
			needs := func(format string, args ...any) string {
				return fmt.Sprintf("%s needs %s %s, but ", d.from, d.on, d) + fmt.Sprintf(format, args...)
			}
			switch fit := d.fit(declared); {
			case fit == outside:
				findings = append(findings, in.finding(d.field,
					needs("it is declared at %s", declared), fixForMismatch(in, d, declared), d.on).Because(versionPlaces(target)...))
			case d.excludes(target.FetchedVersion):
				findings = append(findings, in.finding(d.field,
					needs("its chart is at %s", target.FetchedVersion), fmt.Sprintf("pin %s to a version in the range, or widen the range", d.on), d.on).Because(versionPlaces(target)...))
			case in.Stored && d.excludes(target.Deployed):
				f := in.finding(d.field, needs("%s is deployed", target.Deployed),
					fmt.Sprintf("pin %s to a version in the range, or widen the range", d.on), d.on)
				if f.Advisory = fit == inside; f.Advisory { // An upgrade into the range is under way, or has failed.
					f.Fix = fmt.Sprintf("%s is declared at %s; if that does not arrive, helmlatch why says what holds it", d.on, declared)
				}
				findings = append(findings, f)
			}
		})
		return findings
	},
}

func fixForMismatch(in input, d demand, declared graph.Declared) string {
	if hint := prereleaseHint(d, declared.Exact()); hint != "" {
		return hint
	}
	fix := fmt.Sprintf("change the version of %s, or the range", d.on)
	if !in.final() {
		fix += "; helmlatch fix --rule version-mismatch widens the ranges"
	} else if in.write != nil && !in.write.Batch {
		fix += "; " + lockstepFix
	}
	return fix
}

// prereleaseHint explains the mismatch that surprises people: a version that
// lies within the bounds, and is left out only for being a prerelease.
func prereleaseHint(d demand, v *semver.Version) string {
	if v == nil || v.Prerelease() == "" || !d.set.Contains(semver.New(v.Major(), v.Minor(), v.Patch(), "", "")) {
		return ""
	}
	// A range that takes other prereleases of this very version leaves this one out on purpose.
	namesOne := func(bound *semver.Version) bool {
		return bound != nil && bound.Prerelease() != "0" && bound.Major() == v.Major() && bound.Minor() == v.Minor() && bound.Patch() == v.Patch()
	}
	if slices.ContainsFunc(d.set.Prereleases(), func(i graph.Interval) bool { return namesOne(i.From) || namesOne(i.Below) }) {
		return ""
	}
	var alternatives []string
	for _, i := range d.set.Releases() {
		bounds := fmt.Sprintf(">=%s-0", i.From)
		if i.Below != nil {
			bounds += fmt.Sprintf(" <%s-0", i.Below)
		}
		alternatives = append(alternatives, bounds)
	}
	return fmt.Sprintf("%s is a prerelease, which a range admits only if it names one: write %q",
		v.Original(), strings.Join(alternatives, " || "))
}
