// Package fleet generates seeded sets of HelmReleases for benchmarks and tests.
package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Depth is the number of releases in the longest chain of a Layered fleet.
const Depth = 8

const (
	releasesPerNamespace = 50
	defaultValuesSize    = 2000
)

// Release is one generated HelmRelease. Change its fields to plant a fault or make an update.
type Release struct {
	Namespace, Name string
	// Major and Minor make the chart version Major.Minor.0.
	Major, Minor int
	DependsOn    []*Release
	// Ranged repeats each dependency in the helmlatch.io/depends-on annotation,
	// with a lower bound that the dependency meets.
	Ranged       bool
	PostRenderer bool
	// AppliedBy names the Kustomization in flux-system whose labels it has, if any.
	AppliedBy string
	// ValuesSize is about how many bytes of YAML spec.values holds.
	ValuesSize int
}

// Fleet lists releases with each one after its dependencies, unless they form a cycle.
type Fleet []*Release

// Layered returns a sound fleet with the proportions of a real one: 60% of the
// releases have up to three dependencies, a third of those have ranges, and
// 20% have a post-renderer. Its first Depth releases form a longest chain.
func Layered(n int) Fleet {
	f, rng := independent(n)
	for i, r := range f {
		r.PostRenderer = rng.IntN(5) == 0
		layer := i % Depth
		switch {
		case layer == 0:
		case i < Depth:
			r.DependsOn, r.Ranged = []*Release{f[i-1]}, true
		case rng.Float64() < 0.6*Depth/(Depth-1):
			earlier := func(layer int) *Release { return f[rng.IntN(i/Depth+1)*Depth+layer] }
			r.DependsOn, r.Ranged = []*Release{earlier(layer - 1)}, rng.IntN(3) == 0
			for range rng.IntN(3) {
				r.dependOn(earlier(rng.IntN(layer)))
			}
		}
	}
	return f
}

// Chain returns a fleet in which each release depends on the one before it.
func Chain(n int) Fleet {
	f, _ := independent(n)
	for i := 1; i < n; i++ {
		f[i].DependsOn, f[i].Ranged = []*Release{f[i-1]}, i%3 == 0
	}
	return f
}

// Hub returns a fleet in which every release has a range on the first.
func Hub(n int) Fleet {
	f, _ := independent(n)
	for i := 1; i < n; i++ {
		f[i].DependsOn, f[i].Ranged = []*Release{f[0]}, true
	}
	return f
}

// Tangle returns a fleet with up to ten dependencies a release, in which every
// release reaches every other.
func Tangle(n int) Fleet {
	f, rng := independent(n)
	for i, r := range f {
		r.dependOn(f[(i+1)%n])
		for range 9 {
			r.dependOn(f[rng.IntN(n)])
		}
	}
	return f
}

func independent(n int) (Fleet, *rand.Rand) {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	f := make(Fleet, n)
	for i := range f {
		f[i] = &Release{
			Namespace:  fmt.Sprintf("team-%03d", rng.IntN(max(1, n/releasesPerNamespace))),
			Name:       fmt.Sprintf("%s-%05d", word(rng), i),
			Major:      1 + rng.IntN(12),
			Minor:      rng.IntN(20),
			ValuesSize: defaultValuesSize,
		}
	}
	return f, rng
}

func (r *Release) dependOn(other *Release) {
	if other != r && !slices.Contains(r.DependsOn, other) {
		r.DependsOn = append(r.DependsOn, other)
	}
}

// Namespaces returns the fleet's namespaces, sorted.
func (f Fleet) Namespaces() []string {
	names := make([]string, len(f))
	for i, r := range f {
		names[i] = r.Namespace
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func word(rng *rand.Rand) string {
	words := [...]string{
		"archive", "broker", "checkout", "console", "edge", "export", "feed", "identity",
		"index", "inventory", "notify", "pricing", "relay", "report", "router", "scheduler",
	}
	return words[rng.IntN(len(words))]
}
