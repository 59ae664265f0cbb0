package policy

import "fmt"

func gateDisabledRule() rule {
	return rule{
		Rule: Rule{
			ID:      "gate-disabled",
			Summary: "a release whose gates are lifted by annotation",
			Explanation: "The release has the annotation helmlatch.io/gate: \"off\", so Flux installs and upgrades it whatever " +
				"version its dependencies run, and does not wait at all for those that only a versioned entry names. It is meant " +
				"for an emergency.",
			Direct: Warn, Batch: Warn, Severity: Warning,
		},
		check: func(in input) []Finding {
			if !in.release.GatesOff {
				return nil
			}
			return []Finding{in.finding("/metadata/annotations/helmlatch.io~1gate",
				fmt.Sprintf("%s has its gates lifted, so nothing holds it to its ranges", in.release.ID),
				"remove the annotation helmlatch.io/gate once the emergency is over")}
		},
	}
}
