package celrule

import (
	"errors"
	"fmt"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// CEL limits and interrupts an evaluation, but not its compiler, whose work can double
// with every few bytes. So an expression is measured first. docs/limits.md states the limits.

// ErrTooComplex is the error for an expression that is beyond a limit.
var ErrTooComplex = errors.New("is too complex to compile")

// syntaxEnv has no macros, since their expansion alone can double the tree.
var syntaxEnv = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.OptionalTypes(), cel.ClearMacros()) })

// parse reads the syntax of an expression. The parser's work grows with the square of maxDepth.
func parse(expression string, maxDepth int) (ast.NavigableExpr, error) {
	env, err := syntaxEnv()
	if err == nil {
		env, err = env.Extend(cel.ParserRecursionLimit(maxDepth))
	}
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(expression)
	if issues == nil {
		return ast.NavigateAST(parsed.NativeRep()), nil
	}
	if slices.ContainsFunc(issues.Errors(), func(e *cel.Error) bool { // They have no type.
		return strings.HasPrefix(e.Message, "max recursion") || strings.HasPrefix(e.Message, "expression recursion")
	}) {
		return nil, ErrTooComplex
	}
	return nil, firstIssue(issues)
}

func firstIssue(issues *cel.Issues) error {
	e := issues.Errors()[0]
	return fmt.Errorf("line %d, column %d: %s", e.Location.Line(), e.Location.Column()+1, e.Message)
}

// size is what the limits count. Its floats cannot overflow.
type size struct {
	// nodes leaves out literals, and patterns is the instructions of its regular expressions.
	nodes, patterns float64
	// loops is the most macros that are nested or chained.
	loops int
	// keys counts the keys of maps that are not literals. Only a key can put a type into another twice.
	keys int
}

func measure(e ast.NavigableExpr) (s size) {
	if e.Kind() == ast.LiteralKind {
		return s
	}
	for _, child := range e.Children() {
		c := measure(child)
		s = size{s.nodes + c.nodes, s.patterns + c.patterns, max(s.loops, c.loops), s.keys + c.keys}
	}
	s.nodes++
	computed := func(entry ast.EntryExpr) bool { return entry.AsMapEntry().Key().Kind() != ast.LiteralKind }
	if entries := e.AsMap().Entries(); e.Kind() == ast.MapKind && (len(entries) == 0 || slices.ContainsFunc(entries, computed)) {
		s.keys++
	}
	switch args := e.AsCall().Args(); e.AsCall().FunctionName() {
	case operators.Index, operators.OptIndex:
		if args[1].Kind() != ast.LiteralKind {
			s.keys++
		}
	case "optMap", "optFlatMap": // These expand to two copies of their target.
		s.nodes, s.patterns, s.loops = 2*s.nodes, 2*s.patterns, s.loops+1
	case operators.All, operators.Exists, operators.ExistsOne, "existsOne", operators.Filter, operators.Map:
		s.loops++
	case "matches":
		if len(args) > 0 {
			s.patterns += patternSize(args[len(args)-1])
		}
	}
	return s
}

// patternSize measures the argument of matches, which is compiled with the expression if it is a constant.
func patternSize(e ast.Expr) float64 {
	for len(e.AsCall().Args()) == 1 { // A conversion of a constant is one too.
		e = e.AsCall().Args()[0]
	}
	var pattern string
	switch literal := e.AsLiteral().(type) {
	case types.String:
		pattern = string(literal)
	case types.Bytes:
		pattern = string(literal)
	}
	return PatternWeight(pattern)
}

// PatternWeight stands for the work of compiling a regular expression.
func PatternWeight(pattern string) float64 {
	// Parsing copies each Unicode class, and to ignore case it visits every character of a range.
	work := 200 * float64(strings.Count(pattern, `\p`)+strings.Count(pattern, `\P`))
	wide := strings.Contains(pattern, `\x{`) || strings.ContainsFunc(pattern, func(r rune) bool { return r > unicode.MaxASCII })
	if wide && strings.Contains(pattern, "(?") {
		work += 10_000 * float64(strings.Count(pattern, "-"))
	}
	if work > 20_000 {
		return math.Inf(1)
	}
	if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		work += instructions(parsed)
	}
	return work
}

// instructions is about the size of the compiled pattern, in which a repetition is written out.
func instructions(pattern *syntax.Regexp) float64 {
	size := 1 + float64(len(pattern.Rune))
	for _, part := range pattern.Sub {
		size += instructions(part)
	}
	return size * float64(max(1, pattern.Min, pattern.Max))
}

// textWeight is the part of an expression's weight that its length gives. A weight of one is about a microsecond.
func textWeight(expression string) int { return 1000 + 10*len(expression) }
