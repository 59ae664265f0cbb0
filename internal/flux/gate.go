package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/helmlatch/helmlatch/graph"
)

// A gate's text is a stored format: any change to it bumps the generation of
// every gated release in every cluster. internal/flux/stamp/testdata/gates.golden pins it.
//
// Flux's CEL has no semver library and no cel.bind, so [x].all(v, ...) binds a
// name. And a readyExpr replaces Flux's own check that the dependency is Ready.
const (
	deployed = `has(dep.status) && dep.status.?observedGeneration.orValue(-1) == dep.metadata.generation` +
		` && dep.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')` +
		` && dep.status.?history[?0].?status.orValue('') == 'deployed'`

	// v is the version, s is v without prefix and build metadata, and n holds its three numbers.
	bindNumbers = `[string(dep.status.history[0].chartVersion)].all(v, v.matches('^v?[0-9]+([.][0-9]+){0,2}([-+_].+)?$')` +
		` && [v.split('+')[0].split('_')[0].split('-', 2)].all(s,` +
		` [(s[0].replace('v', '') + '.0.0').split('.').map(x, uint(x))].all(n, %s))`

	// p is the prerelease as a string that sorts as semver does: see sortKey.
	bindPrerelease = `[s[1].split('.').map(x, x.matches('^[0-9]+$') && (size(x) < 20 || size(x) == 20 && x <= '18446744073709551615')` +
		` ? '#' + string(size(x) + 10) + x : x).join(' ')].all(p, %s)`

	// Flux shows a run-time error in the Ready condition, and a missing key is
	// the one error whose text an expression can choose.
	explain = ` || dep['needs %s %s` + foundVersion + `' + v] == true)`

	foundVersion = ", found version "
)

// Gate returns the readyExpr that is true exactly when a dependency is Ready at
// its current generation, and deployed at a version in the range. The ID must
// be a valid name; like a parsed range, it then holds nothing that CEL would read.
func Gate(id graph.ID, r *graph.Range) string {
	return GateHeading(id, r) + "\n" + deployed + "\n&& " + fmt.Sprintf(bindNumbers, membership(r.Set())) + fmt.Sprintf(explain, id, r)
}

// GateHeading returns the first line of a gate.
func GateHeading(id graph.ID, r *graph.Range) string {
	return GatePrefix + id.String() + " " + r.String()
}

// FoundByGate returns the version of a dependency that a gate has refused, from the message that Flux made of its error, or "".
func FoundByGate(id graph.ID, message string) string {
	_, rest, _ := strings.Cut(message, "no such key: needs "+id.String()+" ")
	_, version, _ := strings.Cut(rest, foundVersion)
	return version
}

func membership(set graph.VersionSet) string {
	releases, prereleases := within(set.Releases()), within(set.Prereleases())
	if len(set.Prereleases()) == 0 {
		return "size(s) == 1 && (" + releases + ")"
	}
	if slices.ContainsFunc(set.Prereleases(), func(i graph.Interval) bool { return !coreOnly(i.From) || i.Below != nil && !coreOnly(i.Below) }) {
		prereleases = fmt.Sprintf(bindPrerelease, prereleases)
	}
	if releases == prereleases {
		return releases
	}
	return "size(s) == 1 ? (" + releases + ") : (" + prereleases + ")"
}

func within(intervals []graph.Interval) string {
	var terms []string
	for _, i := range intervals {
		term := atLeast(i.From)
		if i.Below != nil {
			term = "(" + term + ") && !(" + atLeast(i.Below) + ")"
		}
		terms = append(terms, term)
	}
	if terms == nil {
		return "false"
	}
	return strings.Join(terms, " || ")
}

// coreOnly reports whether the three numbers decide a comparison with a bound.
// No prerelease is lower than "-0".
func coreOnly(bound *semver.Version) bool {
	return bound.Prerelease() == "" || bound.Prerelease() == "0"
}

// atLeast compares from the last part backwards, leaving out trailing parts that anything meets.
func atLeast(bound *semver.Version) string {
	rest := ""
	if !coreOnly(bound) {
		rest = "p >= '" + sortKey(bound.Prerelease()) + "'"
	}
	for i, number := range slices.Backward([]uint64{bound.Major(), bound.Minor(), bound.Patch()}) {
		if rest != "" {
			rest = fmt.Sprintf("n[%d] > %du || n[%[1]d] == %[2]du && (%s)", i, number, rest)
		} else if number > 0 || i == 0 {
			rest = fmt.Sprintf("n[%d] >= %du", i, number)
		}
	}
	return rest
}

// sortKey writes a prerelease so that string order is semver order. A number
// gets "#", which sorts before any letter, and its length, which puts 2 before
// 10. The space between identifiers sorts before everything.
func sortKey(prerelease string) string {
	identifiers := strings.Split(prerelease, ".")
	for i, identifier := range identifiers {
		if strings.Trim(identifier, "0123456789") == "" {
			identifiers[i] = fmt.Sprintf("#%d%s", len(identifier)+10, identifier)
		}
	}
	return strings.Join(identifiers, " ")
}
