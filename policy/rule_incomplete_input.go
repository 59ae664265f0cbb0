package policy

import "fmt"

var incompleteInputRule = &Rule{
	ID:      IncompleteInput,
	Summary: "a part that cannot be rendered here: another repository, a remote base, a variable from outside",
	Explanation: "A part cannot be rendered here, so it was not checked. Supply it with --source or --var, or accept it " +
		"in .helmlatch.yaml.",
	Severity: Warning,
	anyKind:  true,
	check:    func(in input) []Finding { return append(undecidedDependencies(in), omittedParts(in)...) },
}

// undecidedDependencies reports the dependencies of a release that a variable keeps from being either found or missing.
func undecidedDependencies(in input) (findings []Finding) {
	if in.release == nil || in.final() {
		return nil
	}
	for _, e := range edgesTo(undecided, in.state, in.object, visibleDependencies(in)) {
		findings = append(findings, in.finding(e.Field+"/name",
			fmt.Sprintf("%s depends on %s, and an unresolved variable leaves open whether that exists", in.release.ID, e.ID),
			"give the variable's value with --var", e.ID))
	}
	return findings
}

// omittedParts reports a stored object that is too large to be kept whole.
func omittedParts(in input) []Finding {
	omitted := in.object.Common().Omitted
	if len(omitted) == 0 {
		return nil
	}
	f := in.finding("/metadata/name", fmt.Sprintf("%s was not judged in full: it has more %s than helmlatch keeps", in.object.Ref(), list(omitted, "and")),
		"make it smaller; see helmlatch's docs/limits.md")
	f.Advisory = true
	return []Finding{f}
}
