package claims

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// entry is a claim in the ledger. Replicas of two versions share it during an upgrade.
// To one that does not know its kind, a claim is on a release with no name: no edge
// leads there and no object proves it dead, so it is left alone until it expires.
type entry struct {
	Release       string `json:"release,omitempty"`
	Kustomization string `json:"kustomization,omitempty"`
	// Source and ChartRef are "Kind namespace/name".
	Source          string              `json:"source,omitempty"`
	Edges           []string            `json:"edges"`
	Needs           map[string][]string `json:"needs,omitempty"`
	Version         string              `json:"version,omitempty"`
	ChartRef        string              `json:"chartRef,omitempty"`
	Deletes         bool                `json:"deletes,omitzero"`
	UID             string              `json:"uid"`
	ResourceVersion string              `json:"resourceVersion,omitempty"`
	Time            time.Time           `json:"time"`
}

func (c Claim) encode() (string, error) {
	e := entry{
		Edges: lists.Map(c.Edges, graph.ID.String), Needs: map[string][]string{}, Version: c.Version, Deletes: c.Deletes,
		UID: c.UID, ResourceVersion: c.ResourceVersion, Time: c.Time.UTC().Truncate(time.Millisecond),
	}
	switch c.Object.Kind {
	case graph.KindRelease:
		e.Release = c.Object.ID.String()
	case graph.KindKustomization:
		e.Kustomization = c.Object.ID.String()
	default:
		e.Source = c.Object.String()
	}
	for id, ranges := range c.Needs {
		e.Needs[id.String()] = ranges
	}
	if c.ChartRef.Kind != "" {
		e.ChartRef = c.ChartRef.String()
	}
	encoded, err := json.Marshal(e, json.Deterministic(true))
	return string(encoded), err
}

// decode returns a claim that has expired for text that is none.
func decode(key, text string) Claim {
	var e entry
	if json.Unmarshal([]byte(text), &e) != nil {
		return Claim{}
	}
	c := Claim{
		Object: releaseRef(flux.ParseID(e.Release)), UID: e.UID, ResourceVersion: e.ResourceVersion, Time: e.Time,
		Needs: map[graph.ID][]string{}, Version: e.Version, ChartRef: parseSource(e.ChartRef), Deletes: e.Deletes,
		Edges: lists.Map(e.Edges, flux.ParseID), key: key, size: len(key) + len(text),
	}
	if e.Kustomization != "" {
		c.Object = graph.Ref{Kind: graph.KindKustomization, ID: flux.ParseID(e.Kustomization)}
	} else if e.Source != "" {
		c.Object = parseSource(e.Source)
	}
	for id, ranges := range e.Needs {
		c.Needs[flux.ParseID(id)] = ranges
	}
	return c
}

// parseSource returns the zero Ref for text that names no source.
func parseSource(text string) graph.Ref {
	kind, id, _ := strings.Cut(text, " ")
	if !isSource(graph.Kind(kind)) {
		return graph.Ref{}
	}
	return graph.Ref{Kind: graph.Kind(kind), ID: flux.ParseID(id)}
}
