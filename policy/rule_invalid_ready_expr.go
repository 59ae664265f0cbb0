package policy

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"github.com/google/cel-go/common/types"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

// The weight of a release's readyExprs bounds the time to compile them. See weigh.
const deepestReadyExpr, heaviestReadyExpr, readyExprWeightPerRelease = 32, 50_000, 150_000

func invalidReadyExprRule() rule {
	return rule{
		Rule: Rule{
			ID:      "invalid-ready-expr",
			Summary: "a readyExpr that Flux cannot compile",
			Explanation: "A readyExpr does not compile, so helm-controller stalls the release until its spec changes. The " +
				"expression sees dep and self, and must be of type bool: compare a field with == true. An unknown function only " +
				"warns, since Flux may be newer than helmlatch.",
			Direct: Deny, Batch: Deny, Severity: Error,
		},
		check: invalidReadyExprs,
	}
}

func invalidReadyExprs(in input) []Finding {
	var findings []Finding
	bytes, weight, faults := 0, 0, map[string]readyExprFault{}
	for _, d := range in.release.Dependencies {
		if d.ReadyExpr == "" || in.undecided(d.ReadyExpr) {
			continue
		}
		fault, known := faults[d.ReadyExpr]
		switch {
		case known:
		case len(d.ReadyExpr) > limits.ReadyExpr || strings.HasPrefix(d.ReadyExpr, graph.Omitted):
			fault.beyond = fmt.Sprintf("was not checked: the limits are %d bytes for one, and %d for a release", limits.ReadyExpr, limits.ReadyExprs)
		case bytes+len(d.ReadyExpr) > limits.ReadyExprs || weight >= readyExprWeightPerRelease:
			fault.beyond = "was not judged: those before it take all the work that one release may"
		default:
			fault = in.readyExprFault(d.ReadyExpr)
			bytes, weight, faults[d.ReadyExpr] = bytes+len(d.ReadyExpr), weight+fault.weight, fault
		}
		if fault.beyond != "" {
			f := in.finding(d.Field+"/readyExpr", fmt.Sprintf("%s has a readyExpr for %s that %s", in.release.ID, d.ID, fault.beyond),
				"simplify it, or check that Flux accepts it", d.ID)
			f.advisory = true
			findings = append(findings, f)
		} else if fault.cause != "" {
			f := in.finding(d.Field+"/readyExpr",
				fmt.Sprintf("%s has a readyExpr for %s that does not compile: %s", in.release.ID, d.ID, fault.cause),
				"write a CEL expression over dep and self that is of type bool", d.ID)
			if f.advisory = fault.unknownFunction; f.advisory {
				f.Fix = "check that your version of Flux has this function"
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// readyExprFault charges the release's namespace once for each distinct expression.
func (in input) readyExprFault(expression string) readyExprFault {
	namespace := in.release.Namespace
	fault, known := in.compiled[[2]string{namespace, expression}]
	if known {
		return fault
	}
	if in.exhausted(readyExprWeight, namespace) {
		return readyExprFault{beyond: "was not judged: its namespace has used up its share of the work"}
	}
	if in.compiled == nil {
		in.compiled = map[[2]string]readyExprFault{}
	}
	fault = readyExprFaults().Get(expression)
	in.compiled[[2]string{namespace, expression}] = fault
	in.spend(readyExprWeight, namespace, fault.weight)
	return fault
}

type readyExprFault struct {
	cause           string
	unknownFunction bool
	// beyond is a clause on the limit that kept it from being compiled.
	beyond string
	weight int
}

// Compiling takes a millisecond, and Flux sends every release again on every reconcile.
var readyExprFaults = sync.OnceValue(func() *memo.Memo[readyExprFault] { return memo.New(judgeReadyExpr) })

func judgeReadyExpr(expression string) (fault readyExprFault) {
	weight, syntaxError := weigh(expression, deepestReadyExpr)
	switch {
	case weight > heaviestReadyExpr:
		return readyExprFault{beyond: "was not judged: it is too complex to compile", weight: heaviestReadyExpr}
	case syntaxError != nil:
		at := syntaxError.Location
		fault.cause = fmt.Sprintf("line %d, column %d: %s", at.Line(), at.Column()+1, syntaxError.Message)
	default:
		fault = compileReadyExpr(expression)
		weight += fault.weight
	}
	fault.cause, fault.weight = limits.Cut(fault.cause, limits.Message), weight
	return fault
}

var celIssue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`ERROR: <input>:(-?\d+):(-?\d+): ((?:undeclared reference to '(\w+)')?.*)`)
})

// compileReadyExpr compiles as helm-controller does.
func compileReadyExpr(expression string) readyExprFault {
	_, err := fluxcel.NewExpression(expression,
		fluxcel.WithCompile(), fluxcel.WithOutputType(types.BoolType), fluxcel.WithStructVariables("self", "dep"))
	if err == nil {
		return readyExprFault{}
	}
	text := strings.TrimPrefix(err.Error(), "failed to parse the CEL expression '"+expression+"': ")
	fault := readyExprFault{cause: text}
	dense := strings.Join(strings.Fields(expression), "")
	for i, issue := range celIssue().FindAllStringSubmatch(text, -1) {
		isCall := issue[4] != "" && strings.Contains(dense, issue[4]+"(")
		if i == 0 || isCall {
			cause := strings.TrimSuffix(issue[3], " (in container '')")
			fault = readyExprFault{cause: fmt.Sprintf("line %s, column %s: %s", issue[1], issue[2], cause), unknownFunction: isCall}
		}
		if isCall {
			break
		}
	}
	fault.weight = len(text) * len(expression) / 2000 // CEL draws the line under each error a character at a time.
	return fault
}
