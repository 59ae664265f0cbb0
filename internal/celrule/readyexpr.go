package celrule

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

const maxReadyExprDepth, maxReadyExprWeight = 32, 50_000

// ReadyExpr is what came of compiling a readyExpr.
type ReadyExpr struct {
	// Fault says why it does not compile, and is empty if it does or if it is TooComplex to try.
	Fault                       string
	UnknownFunction, TooComplex bool
	// Weight stands for the work that it took.
	Weight int
}

// Compiling takes a millisecond, and Flux sends every release again on every reconcile.
var readyExprs, healthCheckExprs = memo.New(compileReadyExpr), memo.New(compileHealthCheckExpr)

// CompileReadyExpr compiles as helm-controller and kustomize-controller do.
func CompileReadyExpr(expression string) ReadyExpr { return readyExprs.Get(expression) }

// CompileHealthCheckExpr compiles an expression of healthCheckExprs as kustomize-controller does, which checks only its syntax.
func CompileHealthCheckExpr(expression string) ReadyExpr { return healthCheckExprs.Get(expression) }

// Weight stands for the work of compiling an expression. It is infinite for one that is too complex.
func Weight(expression string) float64 {
	if textWeight(expression) > maxReadyExprWeight {
		return math.Inf(1)
	}
	weight, err := weigh(expression)
	if errors.Is(err, ErrTooComplex) || weight > maxReadyExprWeight {
		return math.Inf(1)
	}
	return weight
}

func weigh(expression string) (float64, error) {
	weight := float64(textWeight(expression))
	parsed, err := parse(expression, maxReadyExprDepth)
	if err == nil {
		nodes := measure(parsed).nodes
		weight += nodes*nodes/4 + checkerWeight(parsed) // The checker copies all its type variables at each call.
	}
	return weight, err
}

func compileReadyExpr(expression string) ReadyExpr {
	weight, err := weigh(expression)
	switch {
	case errors.Is(err, ErrTooComplex), weight > maxReadyExprWeight:
		return ReadyExpr{TooComplex: true, Weight: maxReadyExprWeight}
	case err != nil:
		return ReadyExpr{Fault: limits.Cut(err.Error(), limits.Message), Weight: int(weight)}
	}
	return compileAsFlux(expression, int(weight), fluxcel.WithCompile(), fluxcel.WithOutputType(types.BoolType), fluxcel.WithStructVariables("self", "dep"))
}

// compileHealthCheckExpr counts only nodes, since Flux expands the macros of such an expression and checks no types.
func compileHealthCheckExpr(expression string) ReadyExpr {
	parsed, err := parse(expression, maxReadyExprDepth)
	switch {
	case errors.Is(err, ErrTooComplex), err == nil && measure(parsed).nodes > maxReadyExprWeight:
		return ReadyExpr{TooComplex: true, Weight: maxReadyExprWeight}
	case err != nil:
		return ReadyExpr{Fault: limits.Cut(err.Error(), limits.Message), Weight: textWeight(expression)}
	}
	return compileAsFlux(expression, textWeight(expression)+int(measure(parsed).nodes))
}

// checkerWeight takes each node to have a type that is made of all the others. In a loop, each
// computed key may double that. No type passes from one side of && or || to the other.
func checkerWeight(e ast.NavigableExpr) float64 {
	if name := e.AsCall().FunctionName(); name == operators.LogicalAnd || name == operators.LogicalOr {
		return checkerWeight(e.Children()[0]) + checkerWeight(e.Children()[1])
	}
	s := measure(e)
	if s.loops == 0 {
		return s.patterns + s.nodes*s.nodes
	}
	return s.patterns + math.Ldexp(2*s.nodes*s.nodes, s.keys)
}

// Flux returns the issues only as text.
var fluxIssue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`ERROR: <input>:(-?\d+):(-?\d+): ((?:undeclared reference to '(\w+)')?.*)`)
})

// compileAsFlux runs Flux's compiler, and puts its error on one line.
func compileAsFlux(expression string, weight int, options ...fluxcel.Option) ReadyExpr {
	_, err := fluxcel.NewExpression(expression, options...)
	if err == nil {
		return ReadyExpr{Weight: weight}
	}
	text := strings.TrimPrefix(err.Error(), "failed to parse the CEL expression '"+expression+"': ")
	r := ReadyExpr{Fault: text, Weight: weight + len(text)*len(expression)/2000} // CEL draws the line under each error a character at a time.
	dense := strings.Join(strings.Fields(expression), "")
	for i, issue := range fluxIssue().FindAllStringSubmatch(text, -1) {
		r.UnknownFunction = issue[4] != "" && strings.Contains(dense, issue[4]+"(")
		if i == 0 || r.UnknownFunction {
			r.Fault = fmt.Sprintf("line %s, column %s: %s", issue[1], issue[2], strings.TrimSuffix(issue[3], " (in container '')"))
		}
		if r.UnknownFunction {
			break
		}
	}
	r.Fault = limits.Cut(r.Fault, limits.Message)
	return r
}
