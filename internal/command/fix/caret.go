package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// caret returns the narrowest caret range that starts at the lowest of some known
// versions and takes them all, or "" if there is none.
func caret(versions ...graph.Declared) string {
	var starts []*semver.Version
	for _, v := range versions {
		for _, i := range slices.Concat(v.Set().Releases(), v.Set().Prereleases()) {
			starts = append(starts, i.From)
		}
	}
	if len(starts) == 0 {
		return ""
	}
	low := slices.MinFunc(starts, (*semver.Version).Compare)
	full := fmt.Sprintf("^%d.%d.%d", low.Major(), low.Minor(), low.Patch())
	candidates := []string{full, full + "-0"}
	if low.Prerelease() != "" {
		candidates = []string{full + "-" + low.Prerelease()}
	}
	// Below 1.0.0 a caret is narrower than the wildcard of a version that floats, such as 0.x.
	if len(versions) == 1 && strings.HasSuffix(full, ".0") {
		candidates = append(candidates, fmt.Sprintf("^%d.%d", low.Major(), low.Minor()))
		if low.Minor() == 0 {
			candidates = append(candidates, fmt.Sprintf("^%d", low.Major()))
		}
	}
	for _, text := range candidates {
		if !slices.ContainsFunc(versions, func(v graph.Declared) bool { return !takes(text, v) }) {
			return text
		}
	}
	return ""
}

// takes reports whether a range has every version that may be deployed.
func takes(text string, declared graph.Declared) bool {
	r, err := graph.ParseRange(text)
	return err == nil && declared.Set().SubsetOf(r.Set())
}

// oneForEachVersion returns the first of an edit's needs for each version that it has to take.
func (e *edit) oneForEachVersion() []need {
	groups := lists.GroupBy(e.needs, func(n need) string { return n.declared().String() })
	return lists.Map(groups, func(same []need) need { return same[0] })
}
