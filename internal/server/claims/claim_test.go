package claims

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

func TestTheStoredFormatIsKept(t *testing.T) {
	const stored = `{"release":"apps/web","edges":["apps/api","data/db"],"uid":"u1","resourceVersion":"7","time":"2026-01-02T03:04:05.678Z"}`
	c := decode("key", stored)
	if text, err := c.encode(); text != stored || err != nil || c.Edges[1].Namespace != "data" || c.size != len("key"+stored) {
		t.Errorf("read %+v, and wrote %s (%v)", c, text, err)
	}
}

func TestAKustomizationsClaimNamesNoRelease(t *testing.T) {
	const stored = `{"kustomization":"apps/web","edges":["apps/api"],"uid":"u1","time":"2026-01-02T03:04:05.678Z"}`
	c := decode("key", stored)
	if text, err := c.encode(); text != stored || err != nil || c.Object.String() != "Kustomization apps/web" {
		t.Errorf("read %+v, and wrote %s (%v)", c, text, err)
	}
}

func TestWhatADirectWriteClaimsIsKept(t *testing.T) {
	const rest = `"uid":"u1","resourceVersion":"7","time":"2026-01-02T03:04:05.678Z"}`
	for _, stored := range []string{
		`{"release":"apps/web","edges":["apps/api"],"needs":{"apps/api":[],"data/db":[">=1 <3","!=2.1.0"]},"version":"1.2.3",` + rest,
		`{"release":"apps/web","edges":[],"chartRef":"HelmChart apps/web",` + rest,
		`{"release":"apps/web","edges":[],"deletes":true,` + rest,
		`{"source":"OCIRepository apps/web","edges":[],"version":"2.x",` + rest,
	} {
		c := decode("key", stored)
		if text, err := c.encode(); text != stored || err != nil || c.Empty() {
			t.Errorf("read %+v, and wrote %s (%v)", c, text, err)
		}
	}
}

func TestTheLargestClaimFitsAShare(t *testing.T) {
	long, err := graph.ParseRange(">=1.0.0-" + strings.Repeat("x", 200))
	if err != nil {
		t.Fatal(err)
	}
	id := func(i int) graph.ID {
		return graph.ID{Namespace: strings.Repeat("n", 63), Name: fmt.Sprintf("%0253d", i)}
	}
	release := &graph.Release{Node: graph.Node{ID: id(0)}, Version: graph.DeclareRange(long.String())}
	for i := range limits.Dependencies {
		release.Dependencies = append(release.Dependencies, graph.Edge{Ref: releaseRef(id(i + 1)), Reason: graph.DependsOn, Range: long})
	}
	c := Of(&flux.Object{Ref: release.Ref(), Node: release}, nil, false)
	if text, err := c.encode(); err != nil || len(text)+1024 > maxShare || len(c.Edges) != limits.Dependencies || len(c.Needs) == 0 {
		t.Errorf("%d edges and %d needs take %d bytes (%v)", len(c.Edges), len(c.Needs), len(text), err)
	}
}

func TestWhatProvesAClaimDead(t *testing.T) {
	creation, update := Claim{UID: "u1"}, Claim{UID: "u1", ResourceVersion: "10"}
	for name, c := range map[string]struct {
		claim        Claim
		seen         *flux.Object
		live, cached bool
	}{
		"a creation, not stored":     {creation, nil, false, false},
		"a creation, stored":         {creation, &flux.Object{UID: "u1"}, true, true},
		"a creation, its name taken": {creation, &flux.Object{UID: "u2"}, false, false},
		"an update, not stored":      {update, &flux.Object{ResourceVersion: "10"}, false, false},
		"an update, overtaken":       {update, &flux.Object{ResourceVersion: "11"}, true, true},
		"an update, an older object": {update, &flux.Object{ResourceVersion: "9"}, true, false},
		"an update, no object":       {update, nil, true, false},
	} {
		if live, cached := c.claim.deadBy(c.seen), c.claim.deadByCached(c.seen); live != c.live || cached != c.cached {
			t.Errorf("%s: dead by a live read %t and by the cache %t, want %t and %t", name, live, cached, c.live, c.cached)
		}
	}
}
