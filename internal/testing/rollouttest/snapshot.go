package rollouttest

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

// Snapshot is a set of objects that never changes, as input to the judgement.
type Snapshot []live.Object

// Of decodes states as if they had come from an API server.
func Of(t testing.TB, states ...State) Snapshot {
	t.Helper()
	var s Snapshot
	for _, state := range states {
		o, err := rollout.Decode(graph.Kind(state.Object().GetObjectKind().GroupVersionKind().Kind), JSON(t, state, Namespace))
		if err != nil {
			t.Fatal(err)
		}
		s = append(s, o)
	}
	return s
}

// JSON encodes a state, and moves it and all that it names to a namespace.
func JSON(t testing.TB, state State, namespace string) []byte {
	t.Helper()
	raw, err := json.Marshal(state.Object())
	if err != nil {
		t.Fatal(err)
	}
	return bytes.ReplaceAll(raw, []byte(`namespace":"`+Namespace+`"`), []byte(`namespace":"`+namespace+`"`))
}

// Get implements rollout.Reader.
func (s Snapshot) Get(ref graph.Ref) (live.Object, error) {
	if i := slices.IndexFunc(s, func(o live.Object) bool { return o.Ref() == ref }); i >= 0 {
		return s[i], nil
	}
	return nil, nil
}

// List implements rollout.Reader.
func (s Snapshot) List(kind graph.Kind, namespace string) ([]live.Object, error) {
	objects := slices.DeleteFunc(slices.Clone(s), func(o live.Object) bool {
		return o.Ref().Kind != kind || namespace != "" && o.Ref().Namespace != namespace
	})
	slices.SortFunc(objects, func(a, b live.Object) int { return a.Ref().Compare(b.Ref()) })
	return objects, nil
}

// Changed implements watch.Cluster.
func (Snapshot) Changed() <-chan struct{} { return nil }

// Expire implements watch.Cluster.
func (Snapshot) Expire() {}
