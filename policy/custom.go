package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

const (
	// costLimit is what Kubernetes allows one admission expression.
	costLimit = 1_000_000
	// costAllowance is what an evaluation may cost once its budget is used up.
	costAllowance    = 10_000
	costOfEvaluation = 50

	longestExpression, deepestExpression = 8192, 100
	heaviestExpression, weightPerPolicy  = 1_000_000, 4_000_000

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

type compiledExpression struct {
	// program stops at costLimit, and frugal at costAllowance.
	program, frugal cel.Program
	// uses holds the variables that it reads.
	uses   map[string]bool
	dead   []DeadPart
	weight int
	err    error
}

// A policy is decoded again at each write to its status, and to confirm a denial.
var expressions = sync.OnceValue(func() *memo.Memo[compiledExpression] {
	return memo.New(func(expression string) (c compiledExpression) {
		c.err = c.compile(expression)
		return c
	})
})

func customRule(owner *Policy, source CustomRule, compiled compiledExpression) rule {
	return rule{
		Rule:  Rule{ID: source.Name, Direct: Off, Batch: Off},
		owner: owner, readsSource: compiled.uses["source"],
		check: func(in input) []Finding { return in.evaluate(owner.name, source, compiled) },
		reach: func(x *run, r *graph.Release) []*graph.Release {
			previous := x.before.Graph.Release(r.ID)
			if previous == r || previous != nil && r.Manifest != nil && bytes.Equal(previous.Manifest, r.Manifest) {
				return nil
			}
			var others []*graph.Release
			if compiled.uses["dependencies"] {
				others = x.Graph.Dependents(r.ID)
			}
			if compiled.uses["dependents"] {
				others = append(others, x.existing(r.Needs())...)
				if previous != nil {
					others = append(others, x.existing(previous.Needs())...)
				}
			}
			return inTurns(others)
		},
	}
}

// inTurns orders releases so that their namespaces take turns, and one with many cannot use up a budget alone.
func inTurns(releases []*graph.Release) []*graph.Release {
	turn, taken := map[*graph.Release]int{}, map[string]int{}
	for _, r := range releases {
		turn[r] = taken[r.Namespace]
		taken[r.Namespace]++
	}
	slices.SortStableFunc(releases, func(a, b *graph.Release) int { return turn[a] - turn[b] })
	return releases
}

func (c *compiledExpression) compile(expression string) error {
	if strings.TrimSpace(expression) == "" {
		return errors.New("is required")
	}
	if length := len([]rune(expression)); length > longestExpression {
		return fmt.Errorf("has %d characters, and the limit is %d", length, longestExpression)
	}
	env, err := customEnv()
	if err != nil {
		return err
	}
	weight, syntaxError := weigh(expression, deepestExpression)
	if weight > heaviestExpression {
		return errors.New("is too complex to compile: nest fewer lists, maps and macros, or split it into several rules")
	}
	if c.weight = weight; syntaxError != nil {
		return compileError(syntaxError)
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		return compileError(issues.Errors()[0])
	}
	if t := checked.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return fmt.Errorf("gives a %s, not a bool", t)
	}
	fields := fieldReader{uses: map[string]bool{}}
	fields.read(checked.NativeRep().Expr(), nil)
	c.uses, c.dead = fields.uses, fields.dead
	charge, optimize := chargeLoops(checked.NativeRep()), cel.EvalOptions(cel.OptOptimize)
	if c.program, err = env.Program(checked, cel.CostLimit(costLimit), charge, chargeSemver(env), optimize); err != nil {
		return err
	}
	c.frugal, err = env.Program(checked, cel.CostLimit(costAllowance), charge, chargeSemver(env), optimize)
	return err
}

func compileError(e *cel.Error) error {
	return fmt.Errorf("does not compile at line %d, column %d: %s", e.Location.Line(), e.Location.Column()+1, e.Message)
}

// chargeLoops makes each loop pay in advance for the square of its length. CEL's
// cost tracker takes that long over it, and leaves this out of the cost.
func chargeLoops(tree *ast.AST) cel.ProgramOption {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	for _, loop := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.ComprehensionKind)) {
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

// chargeSemver makes the parsing of a version cost by its length, as in Kubernetes.
func chargeSemver(env *cel.Env) cel.ProgramOption {
	var options []interpreter.CostTrackerOption
	for _, name := range []string{"semver", "isSemver"} {
		for _, overload := range env.Functions()[name].OverloadDecls() {
			options = append(options, interpreter.OverloadCostTracker(overload.ID(), func(args []ref.Val, _ ref.Val) *uint64 {
				text, _ := args[0].(types.String)
				return new(1 + uint64(len(text))/10)
			}))
		}
	}
	return cel.CostTrackerOptions(options...)
}

// existing returns those of the releases that are there.
func (x *run) existing(ids []graph.ID) []*graph.Release {
	releases := make([]*graph.Release, len(ids))
	for i, id := range ids {
		releases[i] = x.Graph.Release(id)
	}
	return slices.DeleteFunc(releases, func(r *graph.Release) bool { return r == nil })
}
