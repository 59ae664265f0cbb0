package graph

import (
	"slices"

	"github.com/Masterminds/semver/v3"
)

// VersionSet is an exact set of versions. The zero value is empty.
//
// Releases and prereleases are kept apart, because a range such as ">=1.0.0"
// admits 1.2.3 but not 1.2.3-rc.1, which lies between its members.
type VersionSet struct {
	releases, prereleases []Interval
}

// Interval holds the versions from From up to, but without, Below. Both bounds
// are of the interval's own sort, release or prerelease. A nil Below is no bound.
type Interval struct {
	From, Below *semver.Version
}

// Releases returns the set's versions that have no prerelease suffix, as
// ascending intervals that do not touch.
func (s VersionSet) Releases() []Interval { return slices.Clone(s.releases) }

// Prereleases is like Releases, for the versions that have the suffix.
func (s VersionSet) Prereleases() []Interval { return slices.Clone(s.prereleases) }

// Intervals returns the number of intervals, of both sorts.
func (s VersionSet) Intervals() int { return len(s.releases) + len(s.prereleases) }

// Empty reports whether no version is in the set.
func (s VersionSet) Empty() bool { return len(s.releases) == 0 && len(s.prereleases) == 0 }

// Contains reports whether v is in the set.
func (s VersionSet) Contains(v *semver.Version) bool {
	intervals := s.releases
	if v.Prerelease() != "" {
		intervals = s.prereleases
	}
	return slices.ContainsFunc(intervals, func(i Interval) bool {
		return v.Compare(i.From) >= 0 && below(v, i.Below)
	})
}

// Intersect returns the versions that are in both sets.
func (s VersionSet) Intersect(other VersionSet) VersionSet {
	return VersionSet{intersect(s.releases, other.releases), intersect(s.prereleases, other.prereleases)}
}

// SubsetOf reports whether every version of s is in other.
func (s VersionSet) SubsetOf(other VersionSet) bool {
	return covered(s.releases, other.releases) && covered(s.prereleases, other.prereleases)
}

func only(v *semver.Version) VersionSet {
	point := []Interval{{v, successor(v)}}
	if v.Prerelease() != "" {
		return VersionSet{prereleases: point}
	}
	return VersionSet{releases: point}
}

// successor returns the next version of v's sort. None lies between the two,
// which is why half-open intervals can express every bound.
func successor(v *semver.Version) *semver.Version {
	if pre := v.Prerelease(); pre != "" {
		return semver.New(v.Major(), v.Minor(), v.Patch(), pre+".0", "")
	}
	return semver.New(v.Major(), v.Minor(), v.Patch()+1, "", "")
}

// below is v < bound, where nil stands for infinity on either side.
func below(v, bound *semver.Version) bool {
	return v != nil && (bound == nil || v.Compare(bound) < 0)
}

func intersect(a, b []Interval) []Interval {
	var both []Interval
	for len(a) > 0 && len(b) > 0 {
		overlap := Interval{From: a[0].From}
		if below(overlap.From, b[0].From) {
			overlap.From = b[0].From
		}
		if below(a[0].Below, b[0].Below) {
			overlap.Below, a = a[0].Below, a[1:]
		} else {
			overlap.Below, b = b[0].Below, b[1:]
		}
		if below(overlap.From, overlap.Below) {
			both = append(both, overlap)
		}
	}
	return both
}

func covered(inner, outer []Interval) bool {
	for _, i := range inner {
		for len(outer) > 0 && !below(i.From, outer[0].Below) {
			outer = outer[1:]
		}
		if len(outer) == 0 || below(i.From, outer[0].From) || below(outer[0].Below, i.Below) {
			return false
		}
	}
	return true
}
