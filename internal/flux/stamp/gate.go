package stamp

import (
	"slices"

	"github.com/helmlatch/helmlatch/internal/flux"
)

// GatesMatch reports whether a stored release has a gate for each of its
// ranges and no other, as it has unless a write got past the webhook.
func GatesMatch(stored *flux.Object) bool {
	if stored.GatesOmitted { // The rules report that it was not judged.
		return true
	}
	var want []string
	for _, d := range stored.Release().Dependencies {
		if d.Range != nil && !stored.Release().GatesOff {
			want = append(want, flux.GateHeading(d.ID, d.Range))
		}
	}
	slices.Sort(want)
	return slices.Equal(slices.Compact(want), slices.Sorted(slices.Values(stored.Gates)))
}
