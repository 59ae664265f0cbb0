package policy

import (
	"fmt"
	"math"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// readyExprWeightPerRelease bounds the work of compiling the readyExprs of one release.
const readyExprWeightPerRelease = 150_000

func invalidReadyExprRule() rule {
	work := &readyExprWork{weight: budget{perWrite: math.MaxInt, inCheck: 20 * readyExprWeightPerRelease}}
	return rule{
		Rule: Rule{
			ID:      "invalid-ready-expr",
			Summary: "a readyExpr that Flux cannot compile",
			Explanation: "A readyExpr does not compile, so helm-controller stalls the release until its spec changes. The " +
				"expression sees dep and self, and must be of type bool: compare a field with == true. An unknown function only " +
				"warns, since Flux may be newer than helmlatch.",
			Direct: Deny, Batch: Deny, Severity: Error,
		},
		check: func(in input) []Finding { return invalidReadyExprs(in, work) },
	}
}

func invalidReadyExprs(in input, work *readyExprWork) []Finding {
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
			fault = work.compile(in, d.ReadyExpr)
			bytes, weight, faults[d.ReadyExpr] = bytes+len(d.ReadyExpr), weight+fault.Weight, fault
		}
		if fault.beyond != "" {
			f := in.finding(d.Field+"/readyExpr", fmt.Sprintf("%s has a readyExpr for %s that %s", in.release.ID, d.ID, fault.beyond),
				"simplify it, or check that Flux accepts it", d.ID)
			f.Advisory = true
			findings = append(findings, f)
		} else if fault.Fault != "" {
			f := in.finding(d.Field+"/readyExpr",
				fmt.Sprintf("%s has a readyExpr for %s that does not compile: %s", in.release.ID, d.ID, fault.Fault),
				"write a CEL expression over dep and self that is of type bool", d.ID)
			if f.Advisory = fault.UnknownFunction; f.Advisory {
				f.Fix = "check that your version of Flux has this function"
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// readyExprWork is the weight of the readyExprs that are compiled, and those that each namespace has been charged for.
type readyExprWork struct {
	weight   budget
	compiled map[[2]string]readyExprFault
}

// compile charges the release's namespace once for each distinct expression.
func (w *readyExprWork) compile(in input, expression string) readyExprFault {
	namespace := in.release.Namespace
	fault, known := w.compiled[[2]string{namespace, expression}]
	if known {
		return fault
	}
	if w.weight.exhausted(in.state, namespace) {
		return readyExprFault{beyond: "was not judged: its namespace has used up its share of the work"}
	}
	if w.compiled == nil {
		w.compiled = map[[2]string]readyExprFault{}
	}
	if fault.ReadyExpr = celrule.CompileReadyExpr(expression); fault.TooComplex {
		fault.beyond = "was not judged: it is too complex to compile"
	}
	w.compiled[[2]string{namespace, expression}] = fault
	w.weight.spend(namespace, fault.Weight)
	return fault
}

type readyExprFault struct {
	celrule.ReadyExpr
	// beyond is a clause on the limit that kept it from being compiled.
	beyond string
}
