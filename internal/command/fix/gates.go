package fix

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// restamp makes the gates follow the ranges, in a release that keeps its gates in the file.
func restamp(document []byte, namespace string) ([]byte, error) {
	isGate := func(entry gjson.Result) bool { return strings.HasPrefix(entry.Get("readyExpr").Str, flux.GatePrefix) }
	if field.At(document, "/kind").Str != string(graph.KindRelease) || !slices.ContainsFunc(field.At(document, listPointer).Array(), isGate) {
		return document, nil
	}
	result, err := stamp.Patch(document, nil, stamp.Options{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	result.Operations = slices.DeleteFunc(result.Operations, func(op stamp.Operation) bool { return !strings.HasPrefix(op.Path, listPointer) })
	return result.Apply(document)
}
