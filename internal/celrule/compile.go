// Package celrule compiles and runs the CEL of a policy's custom rules, and compiles
// readyExprs as Flux does. The work on either is bounded, and counted rather than timed.
package celrule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

const (
	// MaxCost is what Kubernetes allows one evaluation of an admission expression.
	MaxCost = 1_000_000
	// maxFrugalCost is what an evaluation may cost once its budget is used up.
	maxFrugalCost = 10_000

	maxLength, maxDepth, maxPatterns = 8192, 100, 1_000_000

	// loopStart is a function that no expression can name. See chargeLoops.
	loopStart = "@loop_start"
)

var customEnv = sync.OnceValues(func() (*cel.Env, error) {
	release := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("object", release),
		cel.Variable("dependencies", cel.ListType(release)),
		cel.Variable("dependents", cel.ListType(release)),
		cel.Variable("source", release), cel.Variable("namespaceObject", release),
		library.SemverLib(library.SemverVersion(1)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Sets(),
		cel.Function(loopStart, cel.Overload(loopStart, []*cel.Type{cel.DynType}, cel.DynType, cel.UnaryBinding(func(v ref.Val) ref.Val { return v }))),
	)
})

// Expression is a custom rule's, compiled. It is safe for concurrent use.
type Expression struct {
	// program stops at MaxCost, and frugal at maxFrugalCost.
	program, frugal cel.Program
	// Uses has the variables that it reads.
	Uses map[string]bool
	// reads has the parts of object and source among them.
	reads []read
	// Terms has a digest of each condition that it joins with &&, whatever the layout.
	// An expression with all of another's terms is at least as strict.
	Terms []string
	// Dead has its reads of fields that are never there.
	Dead []DeadField
	// Weight stands for the work of compiling it.
	Weight int
	// Err says why it is not valid, in words that follow its name.
	Err error
}

// A policy is decoded again at each write to its status, and to confirm a denial.
var expressions = memo.New(func(text string) *Expression {
	e := &Expression{}
	e.Err = e.compile(text)
	return e
})

// Compile compiles the expression of a custom rule.
func Compile(text string) *Expression { return expressions.Get(text) }

func (e *Expression) compile(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("is required")
	}
	if length := len([]rune(text)); length > maxLength {
		return fmt.Errorf("has %d characters, and the limit is %d", length, maxLength)
	}
	e.Weight = textWeight(text)
	var s size
	parsed, err := parse(text, maxDepth)
	if err == nil {
		s = measure(parsed)
	}
	if errors.Is(err, ErrTooComplex) || s.nodes > maxLength || s.patterns > maxPatterns {
		return fmt.Errorf("%w: nest fewer lists, maps and macros, or split it into several rules", ErrTooComplex)
	} else if err != nil {
		return fmt.Errorf("does not compile at %w", err)
	}
	e.Weight += int(4*s.nodes + s.patterns)

	env, err := customEnv()
	if err != nil {
		return err
	}
	tree, issues := env.Parse(text)
	if issues.Err() == nil {
		e.Terms = termsOf(tree.NativeRep().Expr())
		untypeLoops(tree.NativeRep())
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		return fmt.Errorf("does not compile at %w", firstIssue(issues))
	}
	if t := tree.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return fmt.Errorf("gives a %s, not a bool", t)
	}
	fields := fieldReader{uses: map[string]bool{}}
	fields.read(tree.NativeRep().Expr(), nil)
	e.Uses, e.Dead, e.reads = fields.uses, fields.dead, readsOf(tree.NativeRep())
	kubernetesCosts := cel.CostTracking(&library.CostEstimator{}) // It makes the parsing of a version cost by its length.
	charge, optimize := chargeLoops(tree.NativeRep()), cel.EvalOptions(cel.OptOptimize)
	if e.program, err = env.Program(tree, cel.CostLimit(MaxCost), charge, kubernetesCosts, optimize); err != nil {
		return err
	}
	e.frugal, err = env.Program(tree, cel.CostLimit(maxFrugalCost), charge, kubernetesCosts, optimize)
	return err
}

func loopsOf(tree *ast.AST) []ast.NavigableExpr {
	return ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.ComprehensionKind))
}

// untypeLoops gives a macro's variable the type dyn, unless it ranges over a variable or over literals.
// A type can double only by way of such a variable, so none is then larger than the expression.
func untypeLoops(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	untyped := func(e ast.Expr) ast.Expr {
		items := e.AsList().Elements()
		if e.Kind() == ast.IdentKind || len(items) > 0 && !slices.ContainsFunc(items, func(item ast.Expr) bool { return item.Kind() != ast.LiteralKind }) {
			return e
		}
		id++
		return factory.NewCall(id, overloads.TypeConvertDyn, e)
	}
	for _, loop := range loopsOf(tree) {
		c := loop.AsComprehension()
		start := c.AccuInit()
		if start.Kind() == ast.CallKind { // optMap binds its variable here.
			start = untyped(start)
		}
		loop.SetKindCase(factory.NewComprehension(loop.ID(), untyped(c.IterRange()),
			c.IterVar(), c.AccuVar(), start, c.LoopCondition(), c.LoopStep(), c.Result()))
	}
}

// chargeLoops makes each loop pay in advance for the square of its length. CEL's
// cost tracker takes that long over it, and leaves this out of the cost.
func chargeLoops(tree *ast.AST) cel.ProgramOption {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	for _, loop := range loopsOf(tree) {
		c := loop.AsComprehension()
		id++
		tree.SetReference(id, ast.NewFunctionReference(loopStart))
		loop.SetKindCase(factory.NewComprehension(loop.ID(), factory.NewCall(id, loopStart, c.IterRange()),
			c.IterVar(), c.AccuVar(), c.AccuInit(), c.LoopCondition(), c.LoopStep(), c.Result()))
	}
	return cel.CostTrackerOptions(interpreter.OverloadCostTracker(loopStart, func(_ []ref.Val, items ref.Val) *uint64 {
		var length types.Int
		if sized, ok := items.(traits.Sizer); ok {
			length, _ = sized.Size().(types.Int)
		}
		return new(uint64(length * length / 64)) //nolint:gosec // It is a square.
	}))
}
