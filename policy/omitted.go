package policy

import "fmt"

// omittedParts reports the stored objects that are too large to be kept whole.
func omittedParts(x *run) []Finding {
	var findings []Finding
	for _, o := range x.Graph.Objects() {
		if omitted := o.Common().Omitted; len(omitted) > 0 {
			findings = append(findings, Finding{
				Object: o.Ref(), Field: "/metadata/name", advisory: true, Fix: "make it smaller; see Limits in helmlatch's docs/rules.md",
				Message: fmt.Sprintf("%s was not judged in full: it has more %s than helmlatch keeps", o.Ref(), list(omitted, "and")),
			})
		}
	}
	return findings
}
