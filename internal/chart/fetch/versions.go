package fetch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/version"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// pinned reports whether a Ref is taken to name the same chart for ever. A tag such as latest or 1.2 does not.
func (r Ref) pinned() bool {
	if r.Chart != "" {
		return isVersion(r.Version)
	}
	return r.Digest != "" || isVersion(fromTag(cmp.Or(r.SemVer, r.Tag)))
}

func isVersion(text string) bool {
	_, err := version.ParseVersion(text)
	return err == nil
}

// A tag cannot have a plus sign, so Helm writes an underscore.
func fromTag(tag string) string { return strings.ReplaceAll(tag, "_", "+") }
func toTag(text string) string  { return strings.ReplaceAll(text, "+", "_") }

// newestFirst returns the texts that are versions. Equal versions keep their order.
func newestFirst(texts []string) (versions []*semver.Version) {
	for _, text := range texts {
		if v, err := version.ParseVersion(text); err == nil {
			versions = append(versions, v)
		}
	}
	slices.SortStableFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	return versions
}

// newest returns the highest of the versions that is in the range.
func newest(texts []string, within string) (string, error) {
	constraint, err := semver.NewConstraint(cmp.Or(within, "*"))
	if err != nil {
		return "", &fault.Error{Reason: fault.BadSource, Cause: fmt.Sprintf("%q is no version or range", within), OfVersion: true, Fix: "correct the version"}
	}
	for _, v := range newestFirst(texts) {
		if constraint.Check(v) {
			return v.Original(), nil
		}
	}
	return "", missingVersion(texts)
}

func missingVersion(texts []string) error {
	const maxListed = 5
	err := &fault.Error{Reason: fault.Missing, Cause: "the repository has no such version", OfVersion: true, Fix: "correct the version"}
	if versions := lists.Map(newestFirst(texts), (*semver.Version).Original); len(versions) > 0 {
		err.Fix += ": the newest are " + strings.Join(versions[:min(len(versions), maxListed)], ", ")
	}
	return err
}
