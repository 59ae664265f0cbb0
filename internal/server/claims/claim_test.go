package claims

import (
	"testing"

	"github.com/helmlatch/helmlatch/internal/flux"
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
