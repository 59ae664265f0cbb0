package live

import (
	"context"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// maxEvaluation bounds the time for one readyExpr.
const maxEvaluation = 2 * time.Second

// Entry is an entry of spec.dependsOn, as Flux sees it: gates are among them, and ranges are not.
type Entry struct {
	On        graph.Ref
	ReadyExpr string
	// self is the object that has the entry.
	self any
}

func entriesOf(self any, of graph.Ref, dependsOn []meta.DependencyReference) (entries []Entry) {
	for _, d := range dependsOn {
		entries = append(entries, Entry{refTo(string(of.Kind), d.Namespace, d.Name, of.Namespace), d.ReadyExpr, self})
	}
	return entries
}

// IsGate reports whether helmlatch generated the entry.
func (e Entry) IsGate() bool { return strings.HasPrefix(e.ReadyExpr, flux.GatePrefix) }

// IsIntactGate reports whether the entry is just what helmlatch writes for the range that it names.
func (e Entry) IsIntactGate() bool {
	heading, _, _ := strings.Cut(strings.TrimPrefix(e.ReadyExpr, flux.GatePrefix+e.On.ID.String()+" "), "\n")
	r, err := graph.ParseRange(heading)
	return err == nil && flux.Gate(e.On.ID, r) == e.ReadyExpr
}

// Dependency is a *Release or a *Kustomization.
type Dependency interface {
	Object
	stored() any
}

// Evaluate evaluates the entry's readyExpr as Flux does.
func (e Entry) Evaluate(dep Dependency) (bool, error) {
	expression, err := fluxcel.NewExpression(e.ReadyExpr,
		fluxcel.WithCompile(), fluxcel.WithOutputType(cel.BoolType), fluxcel.WithStructVariables("self", "dep"))
	if err != nil {
		return false, err
	}
	variables := map[string]any{"self": e.self, "dep": dep.stored()}
	for name, object := range variables {
		if variables[name], err = runtime.DefaultUnstructuredConverter.ToUnstructured(object); err != nil {
			return false, err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxEvaluation)
	defer cancel()
	return expression.EvaluateBoolean(ctx, variables)
}
