package celrule

import (
	"sync"

	fluxcel "github.com/fluxcd/pkg/runtime/cel"

	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

var healthCheckExprs = sync.OnceValue(func() *memo.Memo[ReadyExpr] {
	return memo.New(func(expression string) ReadyExpr {
		_, err := fluxcel.NewExpression(expression)
		r := faultOf(expression, err)
		r.Fault, r.Weight = limits.Cut(r.Fault, limits.Message), r.Weight+textWeight(expression)
		return r
	})
})

// CompileHealthCheckExpr compiles an expression of healthCheckExprs as kustomize-controller does, which checks only its syntax.
func CompileHealthCheckExpr(expression string) ReadyExpr { return healthCheckExprs().Get(expression) }
