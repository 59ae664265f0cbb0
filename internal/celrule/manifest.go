package celrule

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/helmlatch/helmlatch/graph"
)

// maxDecodedBytes is how much JSON one evaluation keeps decoded, which can take thirty times the space.
const maxDecodedBytes = 512 << 10

// Manifest is a release decoded for CEL, which takes nothing but untyped maps.
type Manifest struct {
	release *graph.Release
	fields  map[string]any
}

func decodeManifest(r *graph.Release) Manifest {
	m := Manifest{release: r}
	if json.Unmarshal(r.Manifest, &m.fields) != nil { // A release built in code may have no manifest.
		metadata := map[string]any{"namespace": r.Namespace, "name": r.Name, "labels": r.Labels}
		m.fields = map[string]any{"metadata": metadata, "spec": map[string]any{}}
	}
	return m
}

func costToDecode(r *graph.Release) int { return 10 + len(r.Manifest)/8 }

// manifestReader decodes the neighbours that one evaluation reads, and ends it when that costs too much.
type manifestReader struct {
	cost, limit int
	decoded     map[*graph.Release]Manifest
	keptBytes   int
	omittedFrom *graph.Release
}

// NativeToValue implements types.Adapter for a list of releases.
func (r *manifestReader) NativeToValue(value any) ref.Val {
	release, ok := value.(*graph.Release)
	if !ok {
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
	m, known := r.decoded[release]
	if !known {
		if r.cost += costToDecode(release); r.cost > r.limit {
			cancel("cost limit exceeded in reading its neighbours")
		}
		m = decodeManifest(release)
		if r.keptBytes += len(release.Manifest); r.keptBytes <= maxDecodedBytes {
			r.decoded[release] = m
		}
	}
	return r.value(m)
}

func (r *manifestReader) value(m Manifest) ref.Val {
	if m.release.ManifestCut {
		return cutManifest{r, m.release}.NativeToValue(m.fields)
	}
	return types.DefaultTypeAdapter.NativeToValue(m.fields)
}

// cutManifest ends an evaluation that reads an omitted part. An error value
// would not do: CEL takes two maps for equal if comparing their members fails.
type cutManifest struct {
	reader  *manifestReader
	release *graph.Release
}

// NativeToValue implements types.Adapter.
func (c cutManifest) NativeToValue(value any) ref.Val {
	switch v := value.(type) {
	case map[string]any:
		return types.NewStringInterfaceMap(c, v)
	case []any:
		return types.NewDynamicList(c, v)
	case string:
		if v == graph.Omitted {
			c.reader.omittedFrom = c.release
			cancel("it reads a part of " + c.release.ID.String() + " that is too large to keep")
		}
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// cancel ends an evaluation as CEL's own cost limit does. Program.Eval returns the error.
func cancel(cause string) {
	panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: cause})
}
