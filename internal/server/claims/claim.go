// Package claims keeps concurrent writes from closing a cycle or breaking a range between them.
//
// Such a write first records what it changes in a ledger, one ConfigMap, and then reads
// the objects that it concerns and the claims made before its own. etcd orders the claims,
// so of the writes that would make up a fault, the last to claim sees every other: as a
// claim, or stored if that claim has been swept.
package claims

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/waits"
)

const (
	// lifetime outlasts a write, which the API server gives up after 34 s. The
	// rest is what the replicas' clocks may differ by.
	lifetime = 60 * time.Second
	// A claim leaves out what passes these, so that with the most edges it still fits a namespace's share.
	maxNeedsBytes, maxVersionBytes = 24 << 10, 1 << 10
)

// Claim says that a write may be about to be stored.
type Claim struct {
	Object graph.Ref
	// Edges are the new dependencies of a release or a Kustomization, on others of its kind.
	Edges []graph.ID
	UID   string
	// ResourceVersion is that of the object replaced, and empty for a creation.
	ResourceVersion string
	Time            time.Time

	// Only a direct write claims these four. Needs has the dependencies of a release that
	// are new or have other ranges, each with all its ranges.
	Needs map[graph.ID][]string
	// Version is the new version of a release or a source, and ChartRef a release's new source.
	Version  string
	ChartRef graph.Ref
	Deletes  bool

	// key is its name in the ledger, and size the bytes that it takes there.
	key  string
	size int
}

// Of returns the claim that a write needs, which may be Empty. old is nil for a creation, and written
// for a deletion. A batch write claims only edges, since by default nothing else can refuse it.
func Of(written, old *flux.Object, batch bool) Claim {
	if written == nil {
		return Claim{Object: old.Ref, UID: old.UID, ResourceVersion: old.ResourceVersion, Deletes: !batch}
	}
	c := Claim{Object: written.Ref, UID: written.UID}
	if written.Node == nil { // A policy is no part of the graph.
		return c
	}
	var previous graph.Object
	var before []graph.Edge
	if old != nil {
		c.ResourceVersion, previous, before = old.ResourceVersion, old.Node, old.Node.Common().Dependencies
	}
	now := written.Node.Common().Dependencies
	now = now[:min(len(now), limits.Dependencies)]
	for _, id := range waits.Added(before, now) {
		if cluster.Addressable(c.sibling(id)) {
			c.Edges = append(c.Edges, id)
		}
	}
	if batch {
		return c
	}
	if c.Object.Kind == graph.KindRelease {
		c.Needs = changedNeeds(before, now)
	}
	version, chartRef := chartOf(written.Node)
	if oldVersion, oldChartRef := chartOf(previous); version != oldVersion || chartRef != oldChartRef {
		c.Version, c.ChartRef = version, chartRef
	}
	return c
}

func changedNeeds(before, now []graph.Edge) map[graph.ID][]string {
	had, needs, size := rangesByID(before), rangesByID(now), 0
	for id, ranges := range needs {
		if old, ok := had[id]; ok && slices.Equal(old, ranges) || !cluster.Addressable(releaseRef(id)) {
			delete(needs, id)
			continue
		}
		const punctuation = len(`"":[],`)
		size += len(id.String()) + punctuation
		for _, text := range ranges {
			size += len(text) + punctuation
		}
		if size > maxNeedsBytes {
			delete(needs, id)
		}
	}
	return needs
}

func rangesByID(entries []graph.Edge) map[graph.ID][]string {
	ranges := map[graph.ID][]string{}
	for _, d := range entries {
		if d.Range != nil {
			ranges[d.ID] = append(ranges[d.ID], d.Range.String())
		} else if ranges[d.ID] == nil {
			ranges[d.ID] = []string{}
		}
	}
	return ranges
}

// chartOf returns the version that an object declares, as graph.DeclareRange reads it, or else the source that does.
func chartOf(o graph.Object) (version string, chartRef graph.Ref) {
	var declared graph.Declared
	switch o := o.(type) {
	case *graph.Source:
		declared = o.Version
	case *graph.Release:
		if o.ChartRef == nil {
			declared = o.Version
		} else if isSource(o.ChartRef.Kind) && cluster.Addressable(*o.ChartRef) {
			chartRef = *o.ChartRef
		}
	}
	if version = declared.String(); declared.Exact() != nil {
		version = declared.Exact().String() // The tag "2" is one version, and the range "2" is many.
	}
	if len(version) > maxVersionBytes {
		version = ""
	}
	return version, chartRef
}

func isSource(kind graph.Kind) bool {
	return kind == graph.KindOCIRepository || kind == graph.KindHelmChart
}

func releaseRef(id graph.ID) graph.Ref { return graph.Ref{Kind: graph.KindRelease, ID: id} }

// Empty reports whether the write needs no claim.
func (c Claim) Empty() bool { return len(c.Edges)+len(c.Needs) == 0 && !c.affectsDependents() }

func (c Claim) affectsDependents() bool { return c.Version != "" || c.ChartRef.Kind != "" || c.Deletes }

// Expiry returns when the claim ends, whatever became of its write.
func (c Claim) Expiry() time.Time { return c.Time.Add(lifetime) }

// endBy brings the expiry forward, unless it is earlier already.
func (c *Claim) endBy(expiry time.Time) {
	if c.Expiry().After(expiry) {
		c.Time = expiry.Add(-lifetime)
	}
}

func (c Claim) sibling(id graph.ID) graph.Ref { return graph.Ref{Kind: c.Object.Kind, ID: id} }

// deadBy reports whether a live read, sent after the claim was read, shows
// that its write has been stored or never will be. A creation is dead only by
// its own UID: the object that has its name now may be deleted before it lands.
func (c Claim) deadBy(live *flux.Object) bool {
	if c.ResourceVersion == "" {
		return live != nil && live.UID == c.UID
	}
	return live == nil || live.ResourceVersion != c.ResourceVersion
}

// deadByCached is deadBy for an object that may be out of date, which proves
// something only if it is newer than what the claim replaces.
func (c Claim) deadByCached(cached *flux.Object) bool {
	if cached == nil || c.ResourceVersion == "" {
		return cached != nil && c.deadBy(cached)
	}
	order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, c.ResourceVersion)
	return err == nil && order > 0
}
