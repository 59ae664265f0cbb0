package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

// costLimit is what Kubernetes allows one admission expression.
const costLimit = 1_000_000

var customEnv = sync.OnceValues(func() (*cel.Env, error) {
	release := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("object", release),
		cel.Variable("dependencies", cel.ListType(release)),
		cel.Variable("dependents", cel.ListType(release)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Sets(),
	)
})

type compiledExpression struct {
	program cel.Program
	uses    map[string]bool
	err     error
}

// A policy is decoded again at each write to its status, and to confirm a denial.
var expressions = sync.OnceValue(func() *memo.Memo[compiledExpression] {
	return memo.New(func(expression string) (c compiledExpression) {
		c.program, c.uses, c.err = compileExpression(expression)
		return c
	})
})

func customRule(owner *Policy, source CustomRule) (rule, error) {
	compiled := expressions().Get(source.Expression)
	if compiled.err != nil {
		return rule{}, compiled.err
	}
	program, uses := compiled.program, compiled.uses
	return rule{
		Rule:  Rule{ID: source.Name, Direct: Off, Batch: Off},
		owner: owner,
		check: func(in input) []Finding { return in.evaluate(owner.name, source, program, uses) },
		reach: func(x *run, r *graph.Release) []*graph.Release {
			var others []*graph.Release
			if uses["dependencies"] {
				others = x.Graph.Dependents(r.ID)
			}
			if uses["dependents"] {
				others = append(others, x.existing(r.Needs())...)
				if previous := x.before.Graph.Release(r.ID); previous != nil {
					others = append(others, x.existing(previous.Needs())...)
				}
			}
			return others
		},
	}, nil
}

// compileExpression also returns the variables that the expression uses.
func compileExpression(expression string) (cel.Program, map[string]bool, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, nil, errors.New("is required")
	}
	env, err := customEnv()
	if err != nil {
		return nil, nil, err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, nil, fmt.Errorf("does not compile at line %d, column %d: %s",
			first.Location.Line(), first.Location.Column()+1, first.Message)
	}
	if t := ast.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return nil, nil, fmt.Errorf("gives a %s, not a bool", t)
	}
	uses := map[string]bool{}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		uses[reference.Name] = true
	}
	program, err := env.Program(ast, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
	return program, uses, err
}

func (in input) evaluate(policyName string, source CustomRule, program cel.Program, uses map[string]bool) []Finding {
	variables := map[string]any{"object": manifest(in.release)}
	var grounds []graph.ID
	bind := func(name string, releases []*graph.Release) {
		manifests := []map[string]any{}
		for _, r := range releases {
			manifests = append(manifests, manifest(r))
			grounds = append(grounds, r.ID)
		}
		variables[name] = manifests
	}
	// A forbidden edge is seen from neither end, or a denial would tell a tenant about its target.
	if uses["dependencies"] {
		grounds = slices.DeleteFunc(in.release.Needs(), in.hiddenFrom(in.release)) // The absent ones too.
		bind("dependencies", in.existing(grounds))
	}
	if uses["dependents"] {
		bind("dependents", slices.DeleteFunc(in.Graph.Dependents(in.release.ID), func(r *graph.Release) bool {
			return in.hiddenFrom(r)(in.release.ID)
		}))
	}

	result, _, err := program.Eval(variables)
	if _, isBool := result.(types.Bool); err == nil && !isBool {
		err = fmt.Errorf("it gave a %s, not a bool", result.Type().TypeName())
	}
	var f Finding
	switch {
	case err != nil:
		f = in.finding("", fmt.Sprintf("%s could not be judged by policy %s: %v", in.release.ID, policyName, err),
			fmt.Sprintf("make the expression of %s cope with this release; has() and ? test for absent fields", source.Name))
	case result == types.False:
		message := cmp.Or(source.Message, "it does not meet "+strings.Join(strings.Fields(source.Expression), " "))
		f = in.finding("", fmt.Sprintf("%s: %s", in.release.ID, message),
			fmt.Sprintf("change the release to meet policy %s, or ask its owners for an exemption", policyName))
	default:
		return nil
	}
	f.Field, f.grounds = "/metadata/name", grounds
	return []Finding{f}
}

// manifest decodes a release for CEL, which takes nothing but untyped maps.
func manifest(r *graph.Release) map[string]any {
	var object map[string]any
	if json.Unmarshal(r.Manifest, &object) != nil { // A release built in code may have no manifest.
		metadata := map[string]any{"namespace": r.Namespace, "name": r.Name, "labels": r.Labels}
		return map[string]any{"metadata": metadata, "spec": map[string]any{}}
	}
	return object
}

// existing returns those of the releases that are there.
func (x *run) existing(ids []graph.ID) []*graph.Release {
	releases := make([]*graph.Release, len(ids))
	for i, id := range ids {
		releases[i] = x.Graph.Release(id)
	}
	return slices.DeleteFunc(releases, func(r *graph.Release) bool { return r == nil })
}
