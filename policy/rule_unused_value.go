package policy

// UnusedValue is the rule of some findings in Input.ChartFaults.
const UnusedValue = "unused-value"

var unusedValueRule = &Rule{
	ID:      UnusedValue,
	Summary: "with --base and --charts: a value that the old chart knew and the new one does not",
	Explanation: "The release sets a value that its chart has renamed or dropped, and Helm silently ignores it. Move or " +
		"remove the value.",
	Severity: Warning,
	check: func(in input) (findings []Finding) {
		for _, f := range in.ChartFaults[in.release.ID] {
			if o := in.Inventory.Get(f.Object); f.Rule == UnusedValue && o != nil {
				f.Position = o.Locate(f.Field) // The key is what has to change, though the commit touched the version.
				findings = append(findings, f)
			}
		}
		return findings
	},
}
