package policy

import "fmt"

var requirePinnedVersionRule = &Rule{
	ID:      "require-pinned-version",
	Summary: "a release whose chart version is a range or a moving tag",
	Explanation: "The chart version is a range or a moving tag, so the release can upgrade with no commit. Declare one " +
		"version or a digest. An unknown version only warns.",
	Direct: Off, Batch: Off,
	readsVersions: true,
	check: func(in input) []Finding {
		declared := in.Graph.Version(in.release)
		pinned, certain := declared.Pinned()
		if pinned {
			return nil
		}
		f := in.finding("/spec/chart/spec/version",
			fmt.Sprintf("%s is not pinned: it floats within %s", in.release.ID, declared), "declare one version, such as 1.2.3")
		if !declared.Known() {
			f.Message = fmt.Sprintf("%s is not pinned to a version: %s", in.release.ID, declared.Reason())
		}
		if source := in.release.ChartRef; source != nil {
			f.Field, f.Fix = "/spec/chartRef", fmt.Sprintf("%s, in %s", f.Fix, source)
		}
		f.Advisory = !certain
		return []Finding{f.Because(versionPlaces(in.release)...)}
	},
}
