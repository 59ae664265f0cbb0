package graph_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"pgregory.net/rapid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

type sample struct {
	*graph.Range
	library *semver.Constraints
}

func sampleRanges(t *testing.T, random graphtest.Versions, n int) []sample {
	t.Helper()
	var samples []sample
	for len(samples) < n {
		text := random.Range()
		r, err := graph.ParseRange(text)
		library, libraryErr := semver.NewConstraint(text)
		switch {
		case err == nil && libraryErr == nil:
			samples = append(samples, sample{r, library})
		case err == nil, libraryErr == nil && !strings.Contains(err.Error(), "!= with a prerelease"):
			t.Fatalf("%q: ParseRange says %v, the library %v", text, err, libraryErr)
		}
	}
	return samples
}

func bounds(sets ...graph.VersionSet) []*semver.Version {
	var versions []*semver.Version
	for _, set := range sets {
		for _, i := range slices.Concat(set.Releases(), set.Prereleases()) {
			versions = append(versions, i.From)
			if i.Below != nil {
				versions = append(versions, i.Below)
			}
		}
	}
	return versions
}

func TestSetsAgreeWithTheLibrary(t *testing.T) {
	random := graphtest.NewVersions(1)
	var versions []*semver.Version
	for range 150 {
		versions = append(versions, semver.MustParse(random.Version()))
	}
	samples := sampleRanges(t, random, 2000)
	empty, disjoint := 0, 0
	for i, a := range samples {
		b := samples[(i+1)%len(samples)]
		both := a.Set().Intersect(b.Set())
		// The bounds are the witnesses: a set that is not empty starts at one.
		anyA, anyBoth, anyOnlyA := false, false, false
		for _, v := range slices.Concat(versions, bounds(a.Set(), b.Set())) {
			inA, inB := a.library.Check(v), b.library.Check(v)
			if a.Set().Contains(v) != inA || both.Contains(v) != (inA && inB) {
				t.Fatalf("%s in %q and %q: the library says %t and %t", v, a, b, inA, inB)
			}
			anyA, anyBoth, anyOnlyA = anyA || inA, anyBoth || inA && inB, anyOnlyA || inA && !inB
		}
		if a.Set().Empty() == anyA || both.Empty() == anyBoth || a.Set().SubsetOf(b.Set()) == anyOnlyA {
			t.Fatalf("%q and %q: want members %t, overlap %t, subset %t", a, b, anyA, anyBoth, !anyOnlyA)
		}
		if !anyA {
			empty++
		} else if !anyBoth {
			disjoint++
		}
	}
	if empty < 50 || disjoint < 50 {
		t.Errorf("only %d empty and %d disjoint ranges were drawn", empty, disjoint)
	}
}

func TestRangesBetweenNeighboursAreEmpty(t *testing.T) {
	for text, want := range map[string]bool{
		">1.0.0 <1.0.1":         true,
		">1.0.0-0 <1.0.1-0":     false,
		">1.0.0-a <1.0.0-a.0":   true,
		">1.0.0-a <1.0.0-a.1":   false,
		">=2 <2":                true,
		"<0.0.0":                true,
		"1.2.3 !=1.2.3":         true,
		">=2 <2 || 1.x":         false,
		">=1.0.0-rc.1 <1.0.0-0": true,
	} {
		r, err := graph.ParseRange(text)
		if err != nil || r.Set().Empty() != want {
			t.Errorf("%q: error %v, want empty = %t", text, err, want)
		}
	}
}

func TestParseRangeRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" ":                           "empty",
		"latest":                      "improper constraint",
		"1.0 | 2.0":                   "two bars",
		"!=2.2-0":                     "all three numbers",
		">=1234567890123456789":       "18 digits",
		">=1.0.0-1234567890123456789": "18 digits",
		strings.Repeat(">=1 ", 200):   "too long",
	} {
		if _, err := graph.ParseRange(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestDeclared(t *testing.T) {
	for _, c := range []struct {
		declared graph.Declared
		want     string
	}{
		{graph.DeclareRange("1.2.3"), "1.2.3"},
		{graph.DeclareRange("v1.2.3-bb.2"), "1.2.3-bb.2"},
		{graph.DeclareRange("=1.2.3"), "1.2.3"},
		{graph.DeclareRange("2024.01.05"), "2024.1.5"},
		{graph.DeclareRange("1.2.3_build.4"), "1.2.3+build.4"},
		{graph.DeclareRange("1.2"), "range"},
		{graph.DeclareRange(""), "range"},
		{graph.DeclareRange("${VERSION}"), "unknown"},
		{graph.DeclareRange(">2 <1"), "unknown"},
		{graph.DeclareTag("1.2"), "1.2.0"},
		{graph.DeclareTag("1.2.3_abc"), "1.2.3+abc"},
		{graph.DeclareTag("latest"), "unknown"},
		{graph.Declared{}, "unknown"},
	} {
		got := "unknown"
		if v := c.declared.Exact(); v != nil {
			got = v.String()
		} else if c.declared.Known() {
			got = "range"
		}
		if got != c.want || c.declared.Known() == (c.declared.Reason() != "") {
			t.Errorf("%q (%s): got %s, want %s", c.declared, c.declared.Reason(), got, c.want)
		}
	}
}

func FuzzParseRange(f *testing.F) {
	for _, seed := range [][2]string{
		{">=1.0.0-0 <2", "1.2.3-bb.2"}, {"1.x.3 - 2", "v2.1"}, {"^0.0.x-a || ~*", "0.0.1-a"}, {"!=1.2, >=1-0", "1.2.0-1"}, {"1.x.|", "1.0.0"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, text, version string) {
		r, err := graph.ParseRange(text)
		v, versionErr := semver.NewVersion(version)
		if err != nil || versionErr != nil {
			return
		}
		library, err := semver.NewConstraint(r.String())
		if err != nil || library.Check(v) != r.Set().Contains(v) {
			t.Errorf("%s in %q: the library disagrees (%v)", v, r, err)
		}
	})
}

func TestManyAlternativesMeanWhatTheLibrarySays(t *testing.T) {
	terms := []string{"1.x", "~2.1", "^0.2.1", "1 - 2.1", ">=2.1.0-a <2.2", "!=1.1.1 <1.2", "=3.0.1-b", ">3.1", "<0.1.0-0", "v2.2.2+b", ">= 1.2, <1.3", "3"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(terms), 5, 9).Draw(t, "terms"), rapid.SampledFrom([]string{"||", " || "}).Draw(t, "or"))
		constraints, err := semver.NewConstraint(text)
		if err != nil {
			return
		}
		r, err := graph.ParseRange(text)
		if err != nil {
			t.Fatal(err)
		}
		for i := range uint64(256) {
			v := semver.New(i%4, i/4%4, i/16%4, []string{"", "0", "a", "b"}[i/64], "")
			if r.Set().Contains(v) != constraints.Check(v) {
				t.Fatalf("%q differs at %s", text, v)
			}
		}
	})
}
