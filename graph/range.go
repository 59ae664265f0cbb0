package graph

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
)

// maxDigits keeps every number, and the one after it, within an int64.
const maxDigits = 18

// Range is a version range. It means what Masterminds/semver, the library
// that Flux uses, says it means.
type Range struct {
	text string
	set  VersionSet
}

// String returns the range as it was written, with its whitespace collapsed.
func (r *Range) String() string { return r.text }

// Set returns the versions that the range admits.
func (r *Range) Set() VersionSet { return r.set }

// literalPattern finds the versions in a range. Its groups are the "!="
// operator, the three numbers and the prerelease.
var literalPattern = sync.OnceValue(func() *regexp.Regexp {
	const part, identifiers = `([0-9xX*]+)`, `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
	return regexp.MustCompile(`(!=)? ?v?` + part + `(?:\.` + part + `)?(?:\.` + part + `)?` +
		`(?:-(` + identifiers + `))?(?:\+` + identifiers + `)?`)
})

// ParseRange parses a range such as ">=1.2.0 <2.0.0".
//
// The library does not expose what it parsed. But its answer can change only
// at the boundaries that the range's literals imply, so asking it once at each
// boundary gives the exact set, with no second opinion on what a range means.
func ParseRange(text string) (*Range, error) {
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return nil, errors.New("it is empty")
	}
	if strings.Contains(strings.ReplaceAll(text, "||", ""), "|") {
		return nil, errors.New(`"or" is written with two bars, as ||`)
	}
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return nil, err
	}
	releases, prereleases, err := boundaries(text)
	if err != nil {
		return nil, err
	}
	admits := constraints.Check
	if sets := alternatives(constraints); sets != nil {
		admits = func(v *semver.Version) bool {
			return slices.ContainsFunc(sets, func(s VersionSet) bool { return s.Contains(v) })
		}
	}
	return &Range{text, VersionSet{probe(admits, releases), probe(admits, prereleases)}}, nil
}

// alternatives probes each of a long range's alternatives at its own boundaries, or returns nil.
// The library writes an error for each one that a version fails, which is slow at the boundaries of all.
func alternatives(constraints *semver.Constraints) (sets []VersionSet) {
	texts := strings.Split(constraints.String(), " || ")
	if len(texts) <= 4 {
		return nil
	}
	for _, text := range texts {
		alternative, err := semver.NewConstraint(text)
		releases, prereleases, unfit := boundaries(text)
		if err != nil || unfit != nil {
			return nil
		}
		sets = append(sets, VersionSet{probe(alternative.Check, releases), probe(alternative.Check, prereleases)})
	}
	return sets
}

// boundaries returns the versions at which a range's answer can change.
func boundaries(text string) (releases, prereleases []*semver.Version, err error) {
	releases = []*semver.Version{semver.New(0, 0, 0, "", "")}
	prereleases = []*semver.Version{semver.New(0, 0, 0, "0", "")}
	for _, match := range literalPattern().FindAllStringSubmatch(text, -1) {
		v, err := parseLiteral(match[1] != "", match[2:5], match[5])
		if err != nil {
			return nil, nil, fmt.Errorf("%q: %w", strings.TrimSpace(match[0]), err)
		}
		major, minor, patch := v.Major(), v.Minor(), v.Patch()
		for _, n := range [][3]uint64{{major, minor, patch}, {major, minor, patch + 1}, {major, minor + 1, 0}, {major + 1, 0, 0}} {
			releases = append(releases, semver.New(n[0], n[1], n[2], "", ""))
			prereleases = append(prereleases, semver.New(n[0], n[1], n[2], "0", ""))
		}
		if v.Prerelease() != "" {
			prereleases = append(prereleases, v, successor(v))
		}
	}
	return releases, prereleases, nil
}

func parseLiteral(excluded bool, parts []string, prerelease string) (*semver.Version, error) {
	var numbers [3]uint64
	partial := false
	for i, part := range parts {
		// The parts after a wildcard count as zero, whatever they say.
		if partial = partial || !isNumber(part); partial {
			continue
		}
		if len(part) > maxDigits {
			return nil, errLongNumber
		}
		numbers[i], _ = strconv.ParseUint(part, 10, 64) // Digits alone, and few enough.
	}
	for identifier := range strings.SplitSeq(prerelease, ".") {
		if isNumber(identifier) && len(identifier) > maxDigits {
			return nil, errLongNumber
		}
	}
	if excluded && partial && prerelease != "" {
		// It would punch a hole at every patch number, which no list of intervals can hold.
		return nil, errors.New("!= with a prerelease needs all three numbers")
	}
	return semver.New(numbers[0], numbers[1], numbers[2], prerelease, ""), nil
}

var errLongNumber = errors.New("a number may have at most 18 digits")

func isNumber(s string) bool {
	return s != "" && strings.Trim(s, "0123456789") == ""
}

func probe(admits func(*semver.Version) bool, boundaries []*semver.Version) []Interval {
	slices.SortFunc(boundaries, (*semver.Version).Compare)
	var intervals []Interval
	inside := false
	for _, v := range slices.CompactFunc(boundaries, (*semver.Version).Equal) {
		if admits(v) == inside {
			continue
		}
		if inside = !inside; inside {
			intervals = append(intervals, Interval{From: v})
		} else {
			intervals[len(intervals)-1].Below = v
		}
	}
	return intervals
}
