package rollout

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// Target is a release, and what is expected of it.
type Target struct {
	graph.ID
	// Version, if it is known, is what the release must run.
	Version graph.Declared
	// Manifest is set if the release comes from manifests, and Deleted if they no longer have it.
	Manifest *Manifest
	Deleted  *Deleted
}

// Manifest is what the cluster's release must come to have.
type Manifest struct {
	// Config has the digest of a chartRef too. In ValuesFrom, a name that ends in "*" has a hash that only Flux can work out.
	live.Config
	// Ranges is from RangesOf, or nil if they are not known.
	Ranges []string
	// Notes say what cannot be compared.
	Notes []string
}

// Deleted names the Kustomizations that applied a release, and tells whether they go too.
type Deleted struct {
	Owners       []graph.Ref
	OwnerDeleted bool
}

// SplitName takes "NAME" or "NAMESPACE/NAME" apart.
func SplitName(text, namespace string) graph.ID {
	if before, after, ok := strings.Cut(text, "/"); ok {
		return graph.ID{Namespace: before, Name: after}
	}
	return graph.ID{Namespace: namespace, Name: text}
}

// ParseName is SplitName, but refuses a name that no release can have.
func ParseName(text, namespace string) (graph.ID, error) {
	id := SplitName(text, namespace)
	if len(validation.IsDNS1123Label(id.Namespace))+len(validation.IsDNS1123Subdomain(id.Name)) > 0 {
		return id, fmt.Errorf("%q is not the name of a release: want NAME or NAMESPACE/NAME, in lowercase", id.String())
	}
	return id, nil
}

// RangesOf returns the ranges that a release is held to. It is never nil.
func RangesOf(r *graph.Release) []string {
	ranges := []string{}
	for _, d := range r.Dependencies {
		if d.Range != nil && !r.GatesOff {
			ranges = append(ranges, d.ID.String()+" "+d.Range.String())
		}
	}
	return ranges
}

// missedBy says how the release in the cluster still differs from the target, and is empty once
// Flux has been asked for the target.
func (t Target) missedBy(r *live.Release, chart chart) string {
	asks := chart.declared
	if !asks.Known() && chart.version != "" {
		asks = graph.DeclareTag(chart.version)
	}
	if t.Version.Known() && asks.Known() {
		differs := t.Version.Set().Intersect(asks.Set()).Empty()
		if t.Manifest != nil && chart.declared.Known() {
			differs = !t.Version.Set().SubsetOf(asks.Set()) || !asks.Set().SubsetOf(t.Version.Set())
		}
		if differs {
			return fmt.Sprintf("still asks for %s, not %s", asks, t.Version)
		}
	}
	_, outOfRetries := r.Stalled()
	switch m := t.Manifest; {
	// A floating range may yet reach the target, so a failure on another version does not count.
	case outOfRetries && t.Version.Known() && r.Attempted() != "" && !live.Admits(t.Version.Set(), r.Attempted()):
		return fmt.Sprintf("last tried %s, not yet %s", r.Attempted(), t.Version)
	case m == nil:
	case m.Digest != "" && (chart.source != nil || !r.HasChartRef) && chart.digest != m.Digest:
		return "is not yet pinned to " + live.Short(m.Digest)
	case !m.Undecided && (m.Hash != r.Config.Hash || !slices.EqualFunc(m.ValuesFrom, r.Config.ValuesFrom, sameReference)):
		return "does not yet have the values and post-renderers of its manifest"
	case m.Ranges != nil && !slices.Equal(m.Ranges, RangesOf(r.Release)):
		return "does not yet have the version ranges of its manifest"
	}
	return ""
}

func sameReference(written, stored helmv2.ValuesReference) bool {
	if prefix, generated := strings.CutSuffix(written.Name, "*"); generated && strings.HasPrefix(stored.Name, prefix) {
		written.Name = stored.Name
	}
	return written == stored
}
