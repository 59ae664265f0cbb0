package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// CEL's compiler cannot be cancelled, and its work can double with every few
// bytes of an expression. So an expression is weighed before it is compiled.
// A weight of one is at most about a microsecond.
const (
	weightOfExpression = 1000 // Flux builds an environment for each.
	weightOfByte       = 10
	// tooHeavy is above every limit.
	tooHeavy = 1 << 40
)

// signature is what the checker does for one call of a function.
type signature struct {
	overloads, typeParams float64
	// generic is true if the type of the result follows that of an argument.
	generic bool
}

type celSyntax struct {
	// env has no macros, since their expansion alone can double the tree.
	env        *cel.Env
	signatures map[string]signature
}

var syntax = sync.OnceValues(func() (s celSyntax, err error) {
	env, err := customEnv()
	if err != nil {
		return s, err
	}
	s.signatures = map[string]signature{}
	for name, function := range env.Functions() {
		name = name[strings.LastIndex(name, ".")+1:] // The parser takes optional.of for a method.
		sig := s.signatures[name]
		for _, o := range function.OverloadDecls() {
			sig.overloads++
			sig.typeParams += float64(len(o.TypeParams()))
			result := o.ResultType()
			sig.generic = sig.generic || len(o.TypeParams()) > 0 && (result.Kind() == types.TypeParamKind || len(result.Parameters()) > 0)
		}
		s.signatures[name] = sig
	}
	s.env, err = env.Extend(cel.ClearMacros())
	return s, err
})

// weigh returns a bound on the work of compiling an expression, or its first syntax
// error. One that nests deeper than depth is tooHeavy, for the parser's work grows with the square of that.
func weigh(expression string, depth int) (weight int, syntaxError *cel.Error) {
	s, err := syntax()
	if err != nil {
		return tooHeavy, nil
	}
	env, err := s.env.Extend(cel.ParserRecursionLimit(depth))
	if err != nil {
		return tooHeavy, nil
	}
	w := weigher{signatures: s.signatures, work: weightOfExpression + weightOfByte*float64(len(expression))}
	parsed, issues := env.Parse(expression)
	if issues != nil {
		if slices.ContainsFunc(issues.Errors(), func(e *cel.Error) bool {
			return strings.HasPrefix(e.Message, "max recursion") || strings.HasPrefix(e.Message, "expression recursion")
		}) {
			return tooHeavy, nil
		}
		return int(w.work), issues.Errors()[0]
	}
	w.visitApart(parsed.NativeRep().Expr())
	// The checker copies all its type variables for each overload that it tries.
	w.work += w.typeVariables * w.attempts / 8
	return int(min(w.work, tooHeavy)), nil
}

func (w *weigher) call(c ast.CallExpr) shape {
	name, args := c.FunctionName(), c.Args()
	if c.IsMemberFunction() && len(args) > 1 && args[0].Kind() == ast.IdentKind && slices.Contains(comprehensions, name) {
		return w.comprehension(c)
	}
	if name == operators.LogicalAnd || name == operators.LogicalOr {
		for _, arg := range args {
			w.attempts++
			w.visitApart(arg)
		}
		return shape{size: 1}
	}
	if name == "matches" && len(args) > 0 {
		w.work += weighPattern(args[len(args)-1])
	}
	if (name == operators.Index || name == operators.OptIndex) && computed(args[1]) {
		w.doublers++
	}
	defaulted := name == "orValue" && c.IsMemberFunction() && selectsOptionally(c.Target())
	if c.IsMemberFunction() {
		args = append([]ast.Expr{c.Target()}, args...)
	}
	sig, s := w.signatures[name], shape{size: 1}
	for i, arg := range args {
		a := w.visit(arg)
		w.work += sig.overloads * (1 + a.size*a.size/16)
		a.open = a.open && (i == 0 || !defaulted) // The field's type decides that of its default.
		s = s.unify(a)
	}
	w.attempts += sig.overloads + 1
	w.typeVariables += sig.typeParams
	if sig.typeParams > 0 && name != operators.Equals && name != operators.NotEquals {
		w.constructors++
	}
	switch {
	case !sig.generic:
		return shape{size: 2}
	case defaulted, name == operators.Add, name == operators.Conditional:
		return s
	case name == operators.Index, name == operators.OptIndex, name == operators.OptSelect:
		return shape{s.size + 1, s.open}
	}
	return shape{s.size + 1, true} // Given a dyn, such a function leaves its result undecided.
}

// selectsOptionally reports whether e is of the form a.?b or a.?b.c.
func selectsOptionally(e ast.Expr) bool {
	for e.Kind() == ast.SelectKind {
		e = e.AsSelect().Operand()
	}
	return e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.OptSelect
}

var comprehensions = []string{"all", "exists", "exists_one", "existsOne", "filter", "map", "optMap", "optFlatMap"}

func (w *weigher) comprehension(c ast.CallExpr) shape {
	name, before, workBefore := c.FunctionName(), w.counts, w.work
	items := w.visit(c.Target())
	if strings.HasPrefix(name, "opt") { // These expand to two copies of their target.
		w.work += w.work - workBefore
		w.nodes += w.nodes - before.nodes
		w.attempts += w.attempts - before.attempts
		w.typeVariables += w.typeVariables - before.typeVariables
		items.open = items.open || !selectsOptionally(c.Target())
	}
	w.sharesOpenType = w.sharesOpenType || items.open
	w.scope = append(w.scope, variable{c.Args()[0].AsIdent(), items})
	var step shape
	for _, arg := range c.Args()[1:] {
		step = w.visit(arg)
	}
	w.scope = w.scope[:len(w.scope)-1]

	result := shape{step.size + 1, step.open}
	switch name {
	case "all", "exists", "exists_one", "existsOne":
		result = shape{size: 1}
	case "filter":
		result = items
	}
	// The expansion adds about eight nodes of the result's type.
	w.nodes, w.attempts, w.typeVariables, w.constructors = w.nodes+8, w.attempts+16, w.typeVariables+3, w.constructors+1
	w.work += 8 * (8 + result.size*result.size/2)
	return result
}
