// Package claims keeps concurrent writes from closing a cycle between them.
//
// A write that adds an edge first records it in a ledger, one ConfigMap, and
// then walks the stored releases and the claims made before its own. etcd orders
// the claims, so of the writes that would make up a cycle, the last to claim
// sees every other: as a claim, or stored if that claim has been swept.
package claims

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// lifetime outlasts a write, which the API server gives up after 34 s. The
// rest is what the replicas' clocks may differ by.
const lifetime = 60 * time.Second

// Claim says that a write which adds edges may be about to be stored.
type Claim struct {
	Release graph.ID
	Edges   []graph.ID
	UID     string
	// ResourceVersion is that of the object replaced, and empty for a creation.
	ResourceVersion string
	Time            time.Time
}

// Of returns the claim that a write needs, if it adds an edge. old is nil for a creation.
func Of(written, old *flux.Object) (Claim, bool) {
	release := written.Release()
	if release == nil {
		return Claim{}, false
	}
	c := Claim{Release: release.ID, UID: written.UID}
	if old != nil {
		c.ResourceVersion = old.ResourceVersion
	}
	for _, id := range release.Needs() {
		if !old.Release().DependsOn(id) && cluster.Addressable(releaseRef(id)) {
			c.Edges = append(c.Edges, id)
		}
	}
	return c, len(c.Edges) > 0
}

// Expiry returns when the claim ends, whatever became of its write.
func (c Claim) Expiry() time.Time { return c.Time.Add(lifetime) }

// size is about the bytes that it takes in the ledger.
func (c Claim) size() int {
	size := 200 + len(c.Release.Name)
	for _, id := range c.Edges {
		size += len(id.Namespace) + len(id.Name) + 4
	}
	return size
}

func (c Claim) ref() graph.Ref { return releaseRef(c.Release) }

func releaseRef(id graph.ID) graph.Ref { return graph.Ref{Kind: graph.KindRelease, ID: id} }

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
type entry struct {
	Release         string    `json:"release"`
	Edges           []string  `json:"edges"`
	UID             string    `json:"uid"`
	ResourceVersion string    `json:"resourceVersion,omitempty"`
	Time            time.Time `json:"time"`
}

func (c Claim) encode() (string, error) {
	e := entry{Release: c.Release.String(), UID: c.UID, ResourceVersion: c.ResourceVersion, Time: c.Time.UTC().Truncate(time.Millisecond)}
	for _, id := range c.Edges {
		e.Edges = append(e.Edges, id.String())
	}
	encoded, err := json.Marshal(e)
	return string(encoded), err
}

// decode returns a claim that has expired for text that is none.
func decode(text string) Claim {
	var e entry
	if json.Unmarshal([]byte(text), &e) != nil {
		return Claim{}
	}
	c := Claim{Release: parseID(e.Release), UID: e.UID, ResourceVersion: e.ResourceVersion, Time: e.Time}
	for _, edge := range e.Edges {
		c.Edges = append(c.Edges, parseID(edge))
	}
	return c
}

func parseID(text string) graph.ID {
	namespace, name, _ := strings.Cut(text, "/")
	return graph.ID{Namespace: namespace, Name: name}
}
