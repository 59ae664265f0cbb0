package celrule

import (
	"errors"
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/helmlatch/helmlatch/graph"
)

const costOfEvaluation = 50

// Input is what an expression sees. A variable that it lacks is unknown.
type Input struct {
	Release *graph.Release
	// Lists has dependencies and dependents.
	Lists           map[string][]*graph.Release
	Source          *Source
	NamespaceLabels map[string]string
	// Frugal stops the evaluation at maxFrugalCost in place of MaxCost.
	Frugal bool
	// Decoded, if set, keeps Release decoded for the next evaluation.
	Decoded *Manifest
}

// Source is where a release's chart comes from, with the JSON of its spec.
type Source struct {
	graph.Ref
	Spec []byte
}

// Verdict is how an evaluation ended.
type Verdict int

// The verdicts. The last two come with an error.
const (
	True Verdict = iota
	False
	// Unknown means that the answer depends on a variable that the Input lacks.
	Unknown
	OverLimit
	Failed
)

// Outcome is what came of running an expression once.
type Outcome struct {
	Verdict Verdict
	Err     error
	// OmittedFrom is the release of which it read a part that is not kept, which counts as OverLimit.
	OmittedFrom *graph.Release
	// Read is a digest of what it reads of the release and its source. It is set with False and Failed.
	Read string
	// Cost includes that of decoding.
	Cost int
}

// Eval runs a valid expression.
func (e *Expression) Eval(in Input) Outcome {
	program, reader := e.program, &manifestReader{limit: MaxCost, decoded: map[*graph.Release]Manifest{}}
	if in.Frugal {
		program, reader.limit = e.frugal, maxFrugalCost
	}
	if in.Decoded == nil {
		in.Decoded = &Manifest{}
	}
	source := in.Source.fields()
	variables, costOfInput := in.variables(reader, source)
	value, details, err := program.Eval(variables)
	cost := reader.limit
	if actual := details.ActualCost(); actual != nil {
		cost = int(min(*actual, MaxCost)) //nolint:gosec // It is at most MaxCost.
	}
	o := Outcome{Err: err, OmittedFrom: reader.omittedFrom, Cost: costOfEvaluation + costOfInput + cost + reader.cost}
	switch _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); {
	case cancelled:
		o.Verdict = OverLimit
	case err != nil:
		o.Verdict = Failed
	case types.IsUnknown(value):
		o.Verdict = Unknown
	case value == types.False:
		o.Verdict = False
	case value != types.True:
		o.Verdict, o.Err = Failed, fmt.Errorf("it gave a %s, not a bool", value.Type().TypeName())
	}
	if o.Verdict == False || o.Verdict == Failed {
		o.Read, cost = e.digest(in, in.Decoded.fields, source)
		o.Cost += cost
	}
	return o
}

func (s *Source) fields() map[string]any {
	if s == nil {
		return nil
	}
	spec := map[string]any{}
	_ = json.Unmarshal(s.Spec, &spec) // What is not a map has no fields.
	return map[string]any{"kind": string(s.Kind), "metadata": map[string]any{"name": s.Name, "namespace": s.Namespace}, "spec": spec}
}

func (in Input) variables(reader *manifestReader, source map[string]any) (variables map[string]any, cost int) {
	object := in.Decoded
	if object.release != in.Release {
		*object, cost = decodeManifest(in.Release), costToDecode(in.Release)
	}
	unknown, cut := types.NewUnknown(0, nil), cutManifest{reader, in.Release}
	variables = map[string]any{
		"object": reader.value(*object), "dependencies": unknown, "dependents": unknown, "source": unknown, "namespaceObject": unknown,
	}
	for name, releases := range in.Lists {
		variables[name] = types.NewDynamicList(reader, releases)
	}
	if in.NamespaceLabels != nil {
		variables["namespaceObject"] = cut.NativeToValue(map[string]any{
			"kind": "Namespace", "metadata": map[string]any{"name": in.Release.Namespace, "labels": in.NamespaceLabels},
		})
		cost += len(in.NamespaceLabels)
	}
	if source != nil {
		variables["source"] = cut.NativeToValue(source)
		cost += len(in.Source.Spec) / 8
	}
	return variables, cost
}
