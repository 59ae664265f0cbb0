package rollout_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// A reader that looks again only when it is told to must not miss a change, wherever a new list cuts into the stream.
func TestAMirrorTellsOfEveryChange(t *testing.T) {
	n := newNamespace(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := mirror.New(ctx, suite.Config, live.Decode)
	testenv.Must(t, err)
	m.Follow()
	await := func(want []string) {
		t.Helper()
		for {
			objects, err := m.List(graph.KindRelease, n.Name)
			testenv.Must(t, err)
			var got []string
			for _, o := range objects {
				got = append(got, o.Ref().Name+" "+o.(*live.Release).Running())
			}
			if slices.Equal(got, want) {
				return
			}
			<-m.Changed()
		}
	}

	var want []string
	for i := range 9 {
		await(want)
		name := fmt.Sprint("r", i)
		r := rt.Installed(name, "1.0.0")
		if n.put(r); i%3 == 1 {
			m.Expire()
			_, err := m.List(graph.KindRelease, n.Name)
			testenv.Must(t, err)
		}
		n.put(r.Ask("2.0.0").Start().Succeed())
		if want = append(want, name+" 2.0.0"); i%3 == 2 {
			testenv.Must(t, suite.Admin.Delete(ctx, n.object(r)))
			want = want[:len(want)-1]
		}
	}
	await(want)
}
