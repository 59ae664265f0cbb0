// Package claims keeps concurrent writes from closing a cycle between them.
//
// A write that adds an edge first records it in a ledger, one ConfigMap, and
// then walks the stored objects of its kind and the claims made before its own. etcd orders
// the claims, so of the writes that would make up a cycle, the last to claim
// sees every other: as a claim, or stored if that claim has been swept.
package claims

import (
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// lifetime outlasts a write, which the API server gives up after 34 s. The
// rest is what the replicas' clocks may differ by.
const lifetime = 60 * time.Second

// Claim says that a write which adds edges may be about to be stored.
type Claim struct {
	// Object is a release or a Kustomization, and Edges lead to others of its kind.
	Object graph.Ref
	Edges  []graph.ID
	UID    string
	// ResourceVersion is that of the object replaced, and empty for a creation.
	ResourceVersion string
	Time            time.Time

	// key is its name in the ledger, and size the bytes that it takes there.
	key  string
	size int
}

// Of returns the claim that a write needs, if it adds an edge. old is nil for a creation.
func Of(written, old *flux.Object) (Claim, bool) {
	c := Claim{Object: written.Ref, UID: written.UID}
	var before []graph.Dependency
	if old != nil {
		c.ResourceVersion, before = old.ResourceVersion, graph.DependenciesOf(old.Node)
	}
	now := graph.DependenciesOf(written.Node)
	for _, id := range graph.AddedWaits(before, now[:min(len(now), limits.Dependencies)]) {
		if cluster.Addressable(c.sibling(id)) {
			c.Edges = append(c.Edges, id)
		}
	}
	return c, len(c.Edges) > 0
}

// Expiry returns when the claim ends, whatever became of its write.
func (c Claim) Expiry() time.Time { return c.Time.Add(lifetime) }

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

// entry is a claim in the ledger. Replicas of two versions share it during an upgrade.
// To one that knows only releases, a Kustomization's claim is on a release with no name:
// no edge leads there and no object proves it dead, so it is left alone until it expires.
type entry struct {
	Release         string    `json:"release,omitempty"`
	Kustomization   string    `json:"kustomization,omitempty"`
	Edges           []string  `json:"edges"`
	UID             string    `json:"uid"`
	ResourceVersion string    `json:"resourceVersion,omitempty"`
	Time            time.Time `json:"time"`
}

func (c Claim) encode() (string, error) {
	e := entry{UID: c.UID, ResourceVersion: c.ResourceVersion, Time: c.Time.UTC().Truncate(time.Millisecond)}
	if c.Object.Kind == graph.KindKustomization {
		e.Kustomization = c.Object.ID.String()
	} else {
		e.Release = c.Object.ID.String()
	}
	for _, id := range c.Edges {
		e.Edges = append(e.Edges, id.String())
	}
	encoded, err := json.Marshal(e)
	return string(encoded), err
}

// decode returns a claim that has expired for text that is none.
func decode(key, text string) Claim {
	var e entry
	if json.Unmarshal([]byte(text), &e) != nil {
		return Claim{}
	}
	c := Claim{UID: e.UID, ResourceVersion: e.ResourceVersion, Time: e.Time, key: key, size: len(key) + len(text)}
	c.Object = graph.Ref{Kind: graph.KindRelease, ID: flux.ParseID(e.Release)}
	if e.Kustomization != "" {
		c.Object = graph.Ref{Kind: graph.KindKustomization, ID: flux.ParseID(e.Kustomization)}
	}
	for _, edge := range e.Edges {
		c.Edges = append(c.Edges, flux.ParseID(edge))
	}
	return c
}
