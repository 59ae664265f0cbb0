package graphtest

import (
	"math/rand/v2"
	"strings"
)

// Versions draws ranges and versions from a space small enough that they often
// meet at a boundary.
type Versions struct{ random *rand.Rand }

// NewVersions returns a generator that gives the same values for the same seed.
func NewVersions(seed uint64) Versions { return Versions{rand.New(rand.NewPCG(seed, 0))} }

func (g Versions) pick(choices ...string) string { return choices[g.random.IntN(len(choices))] }

// Range returns a text that is nearly always a range.
func (g Versions) Range() string {
	var groups []string
	for range 1 + g.random.IntN(5)/3 {
		if g.random.IntN(8) == 0 {
			groups = append(groups, g.literal()+" - "+g.literal())
			continue
		}
		var terms []string
		for range 1 + g.random.IntN(2) {
			operator := g.pick("", "=", "!=", ">", "<", ">=", ">=", "<=", "=>", "=<", "~", "~>", "^")
			terms = append(terms, operator+g.pick("", "", " ")+g.literal())
		}
		groups = append(groups, strings.Join(terms, g.pick(" ", ", ", "  ")))
	}
	return strings.Join(groups, " || ")
}

func (g Versions) literal() string {
	return g.version([]string{"0", "0", "1", "1", "2", "2", "9", "02", "x", "*"},
		[]string{"-0", "-1", "-bb", "-bb.2", "-bb.10", "-rc.1", "-a-b"})
}

// Version returns a version in one of the spellings that Helm accepts.
func (g Versions) Version() string {
	return g.version([]string{"0", "0", "1", "1", "2", "2", "3", "9", "10", "01"},
		[]string{"-0", "-0.0", "-1", "-10", "-bb", "-bb.0", "-bb.2", "-bb.2.0", "-bb.9", "-bb.10", "-bb.x", "-bb-1", "-rc.1",
			"-RC", "-a-b", "--1", "-1v", "-bb.18446744073709551615", "-bb.18446744073709551616"})
}

func (g Versions) version(numbers, prereleases []string) string {
	parts := []string{g.pick(numbers...), g.pick(numbers...), g.pick(numbers...)}
	text := g.pick("", "", "", "v") + strings.Join(parts[:min(3, 1+g.random.IntN(6))], ".")
	if g.random.IntN(5) < 2 {
		text += g.pick(prereleases...)
	}
	return text + g.pick("", "", "", "", "+7fd233738a5a", "+up-1.2")
}
