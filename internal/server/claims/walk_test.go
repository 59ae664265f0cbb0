package claims

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

func TestAWalkStopsAtTooManyAbsentNames(t *testing.T) {
	own := Claim{Object: releaseRef(graph.ID{Namespace: "apps", Name: "web"})}
	var earlier []Claim
	for i := range maxAbsent/limits.Dependencies + 1 {
		c := Claim{Object: releaseRef(graph.ID{Namespace: "apps", Name: fmt.Sprint("hub-", i)}), UID: "new"}
		for j := range limits.Dependencies {
			c.Edges = append(c.Edges, graph.ID{Namespace: "apps", Name: fmt.Sprint("absent-", i, "-", j)})
		}
		own.Edges, earlier = append(own.Edges, c.Object.ID), append(earlier, c)
	}
	// The cache has no client, so a read would panic.
	_, err := Walk(t.Context(), cluster.NewCache(nil, logr.Discard()).View(), own, earlier)
	if !strings.Contains(fmt.Sprint(err), "over 10000 objects that do not exist") {
		t.Errorf("got %v", err)
	}
}
