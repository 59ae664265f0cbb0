package celrule

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/debug"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/helmlatch/helmlatch/internal/flux"
)

// read is a part of object or source that an expression may read, whichever way its conditions go.
type read struct {
	// path starts with the variable.
	path []string
	// presenceOnly is true if it only asks whether the part is there.
	presenceOnly bool
}

func readsOf(tree *ast.AST) (reads []read) {
	seen := map[string]bool{}
	for _, e := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		if name := strings.TrimPrefix(e.AsIdent(), "."); name == "object" || name == "source" {
			r := follow(e, []string{name})
			if key := fmt.Sprintf("%q %t", r.path, r.presenceOnly); !seen[key] {
				seen[key], reads = true, append(reads, r)
			}
		}
	}
	return reads
}

// follow narrows a path by the selections around e. Any other use of a part reads all of it.
func follow(e ast.NavigableExpr, path []string) read {
	parent, ok := e.Parent()
	if !ok {
		return read{path: path}
	}
	if parent.Kind() == ast.SelectKind {
		if path = append(path, parent.AsSelect().FieldName()); parent.AsSelect().IsTestOnly() {
			return read{path, true}
		}
		return follow(parent, path)
	}
	call := parent.AsCall()
	switch args := call.Args(); call.FunctionName() {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		if key, ok := args[1].AsLiteral().(types.String); ok {
			return follow(parent, append(path, string(key)))
		}
	case operators.In:
		if key, ok := args[0].AsLiteral().(types.String); ok {
			return read{append(path, string(key)), true}
		}
	case "hasValue":
		return read{path, true}
	case "dyn", "value", "orValue", "or":
		return follow(parent, path)
	}
	return read{path: path}
}

// of returns the part or, where the path ends early at a list or a scalar, that.
func (r read) of(value any) any {
	for _, key := range r.path {
		fields, isMap := value.(map[string]any)
		if !isMap {
			return value
		}
		value = fields[key]
	}
	if r.presenceOnly && value != nil {
		return true
	}
	return value
}

// digest changes with what the expression reads of a release and its source, and with which its dependencies are.
func (e *Expression) digest(in Input, object, source map[string]any) (digest string, cost int) {
	variables, parts := map[string]any{"object": withoutRoutine(object), "source": source}, []any{}
	for _, r := range e.reads {
		parts = append(parts, r.of(variables))
	}
	if e.Uses["dependencies"] {
		parts = append(parts, fmt.Sprint(in.Release.Needs()))
	}
	text, _ := json.Marshal(parts) // It was decoded from JSON.
	sum := sha256.Sum256(text)
	return string(sum[:]), len(text) / 8
}

// withoutRoutine leaves out what Flux writes to suspend, reconcile or take over a release, which no stored fault may stop.
func withoutRoutine(object map[string]any) map[string]any {
	copyOf := func(parent map[string]any, key string) map[string]any {
		fields, _ := parent[key].(map[string]any)
		own := map[string]any{}
		maps.Copy(own, fields)
		parent[key] = own
		return own
	}
	object = maps.Clone(object)
	delete(copyOf(object, "spec"), "suspend")
	metadata := copyOf(object, "metadata")
	maps.DeleteFunc(copyOf(metadata, "annotations"), func(key string, _ any) bool { return strings.HasPrefix(key, "reconcile.fluxcd.io/") })
	labels := copyOf(metadata, "labels")
	for _, group := range []string{flux.KustomizeGroup, flux.HelmGroup} {
		delete(labels, group+"/name")
		delete(labels, group+"/namespace")
	}
	return object
}

func termsOf(e ast.Expr) []string {
	if call := e.AsCall(); call.FunctionName() == operators.LogicalAnd {
		return slices.Concat(termsOf(call.Args()[0]), termsOf(call.Args()[1]))
	}
	return []string{fmt.Sprintf("%x", sha256.Sum256([]byte(debug.ToDebugString(e))))}
}
