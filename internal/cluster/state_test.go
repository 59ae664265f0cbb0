package cluster

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/testing/fleet"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/policy"
)

// names is enough objects for a tree of several nodes.
const names = 60

func releaseRef(namespace, name string) graph.Ref {
	return graph.Ref{Kind: graph.KindRelease, ID: graph.ID{Namespace: namespace, Name: name}}
}

func numbered(i int) graph.Ref { return releaseRef("apps", fmt.Sprint("r", i)) }

func randomObject(random *rand.Rand, kind graph.Kind, i int) *flux.Object {
	if kind == flux.KindNamespace {
		return &flux.Object{
			Ref:    graph.Ref{Kind: kind, ID: graph.ID{Name: fmt.Sprint("n", i)}},
			Labels: map[string]string{"tier": fmt.Sprint(random.IntN(2))},
		}
	}
	r := &graph.Release{Node: graph.Node{ID: numbered(i).ID}}
	for range random.IntN(4) {
		r.Dependencies = append(r.Dependencies, graph.Dependency(graph.KindRelease, numbered(random.IntN(names)).ID, ""))
	}
	return &flux.Object{Ref: r.Ref(), Node: r}
}

func describe(g *graph.Graph, labels map[string]map[string]string, releases int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d %v %v\n", releases, labels, g.Releases())
	for i := range names {
		fmt.Fprintf(&out, "%p %v\n", g.Release(numbered(i).ID), g.Dependents(numbered(i).ID))
	}
	return out.String()
}

func TestAStateActsAsAGraphAndNeverChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s, model := newState(), map[graph.Ref]*flux.Object{}
	wants := map[*State]string{}
	for range 600 {
		kind := []graph.Kind{graph.KindRelease, graph.KindRelease, flux.KindNamespace}[random.IntN(3)]
		switch o, step := randomObject(random, kind, random.IntN(names)), random.IntN(20); {
		case step == 0:
			maps.DeleteFunc(model, func(ref graph.Ref, _ *flux.Object) bool { return ref.Kind == kind })
			var listed []*flux.Object
			for _, i := range random.Perm(names)[:random.IntN(names)] {
				o = randomObject(random, kind, i)
				listed, model[o.Ref] = append(listed, o), o
			}
			s = s.withList(kind, listed)
		case step < 6:
			delete(model, o.Ref)
			s = s.with(o.Ref, nil)
		default:
			model[o.Ref] = o
			s = s.with(o.Ref, o)
		}
		g, labels := graph.New(), map[string]map[string]string{}
		for _, o := range model {
			if o.Node != nil {
				g.Put(o.Node)
			} else {
				labels[o.Ref.Name] = o.Labels
			}
		}
		wants[s] = describe(g, labels, len(g.Releases()))
		if !maps.Equal(maps.Collect(s.Objects()), model) {
			t.Fatalf("got the objects %v, want %v", maps.Collect(s.Objects()), model)
		}
	}
	for s, want := range wants {
		if got := describe(s.Graph, s.NamespaceLabels, s.counts[graph.KindRelease]); got != want {
			t.Fatalf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func decodeFleet(b *testing.B, f fleet.Fleet) (objects []*flux.Object) {
	for _, r := range f {
		stored, err := r.JSON()
		testenv.Must(b, err)
		o, err := flux.Decode(stored, "")
		testenv.Must(b, err)
		objects = append(objects, o)
	}
	return objects
}

// BenchmarkEvent is what one changed release costs the cache once it is decoded.
func BenchmarkEvent(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			objects := decodeFleet(b, fleet.Layered(size))
			s := newState().withList(graph.KindRelease, objects)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				changed := *objects[i%size]
				s = s.with(changed.Ref, &changed)
			}
		})
	}
}

// BenchmarkRules compares the rules' speed on a State with that on a plain graph.
func BenchmarkRules(b *testing.B) {
	objects := decodeFleet(b, fleet.Layered(10_000))
	state := newState().withList(graph.KindRelease, objects).Graph
	graphs := map[string]*graph.Graph{"state": state, "graph": graph.New(state.Objects()...)}
	for _, name := range slices.Sorted(maps.Keys(graphs)) {
		in := policy.Input{Graph: graphs[name]}
		b.Run("update/"+name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				o := objects[i*50%len(objects)]
				policy.Admit(in, policy.Change{Old: o.Node, New: o.Node})
			}
		})
		b.Run("audit/"+name, func(b *testing.B) {
			for b.Loop() {
				policy.Check(in)
			}
		})
	}
}
