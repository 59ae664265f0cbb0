package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

func TestOneNamespaceCannotTakeAllTheRoom(t *testing.T) {
	entries := make([]graph.Edge, 512)
	for i := range entries {
		entries[i].Name = strings.Repeat("n", 250)
	}
	var r room
	fits := func(namespace string, i int) bool {
		k := &graph.Kustomization{Node: graph.Node{ID: graph.ID{Namespace: namespace, Name: fmt.Sprint(i)}, Dependencies: entries}}
		o := &flux.Object{Ref: k.Ref(), Node: k}
		r.fit(o)
		if o.Stripped != (len(k.Dependencies) < len(entries)) || o.Stripped != (len(k.Omitted) > 0) {
			t.Fatalf("%s has %d entries, and omits %q", k.ID, len(k.Dependencies), k.Omitted)
		}
		return !o.Stripped
	}
	for i := range 1000 {
		fits("noisy", i)
	}
	if fits("noisy", 1000) || !fits("noisy", 0) || !fits("quiet", 0) {
		t.Error("only the full namespace's new objects should be stripped")
	}
	r.release(func(ref graph.Ref) bool { return ref.Namespace == "noisy" })
	if !fits("noisy", 1000) {
		t.Error("deletions gave no room back")
	}
}
