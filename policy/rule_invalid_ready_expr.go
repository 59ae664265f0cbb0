package policy

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"github.com/google/cel-go/common/types"

	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

// The time that CEL takes to compile grows faster than the text.
const longestReadyExpr, readyExprBytesPerRelease = 2 << 10, 32 << 10

func invalidReadyExprRule() rule {
	return rule{
		Rule: Rule{
			ID:      "invalid-ready-expr",
			Summary: "a readyExpr that Flux cannot compile",
			Explanation: "helm-controller stalls the release until its spec changes. The expression sees dep and self, and must be " +
				"of type bool: compare a field with == true. An unknown function only warns, since Flux may be newer than helmlatch.",
			Direct: Deny, Batch: Deny, Severity: Error,
		},
		check: func(in input) []Finding {
			var findings []Finding
			budget := readyExprBytesPerRelease
			for _, d := range in.release.Dependencies {
				if d.ReadyExpr == "" || in.undecided(d.ReadyExpr) {
					continue
				}
				if len(d.ReadyExpr) > min(budget, longestReadyExpr) {
					f := in.finding(d.Field+"/readyExpr", fmt.Sprintf("%s has a readyExpr for %s that was not checked: "+
						"the limits are %d bytes for one, and %d for a release", in.release.ID, d.ID, longestReadyExpr, readyExprBytesPerRelease),
						"shorten it, or check that Flux accepts it", d.ID)
					f.advisory = true
					findings = append(findings, f)
					continue
				}
				budget -= len(d.ReadyExpr)
				fault := readyExprFaults().Get(d.ReadyExpr)
				if fault.cause == "" {
					continue
				}
				f := in.finding(d.Field+"/readyExpr",
					fmt.Sprintf("%s has a readyExpr for %s that does not compile: %s", in.release.ID, d.ID, fault.cause),
					"write a CEL expression over dep and self that is of type bool", d.ID)
				if f.advisory = fault.unknownFunction; f.advisory {
					f.Fix = "check that your version of Flux has this function"
				}
				findings = append(findings, f)
			}
			return findings
		},
	}
}

type readyExprFault struct {
	cause           string
	unknownFunction bool
}

// Compiling takes a millisecond, and Flux sends every release again on every reconcile.
var readyExprFaults = sync.OnceValue(func() *memo.Memo[readyExprFault] { return memo.New(compileReadyExpr) })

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
			fault = readyExprFault{fmt.Sprintf("line %s, column %s: %s", issue[1], issue[2], cause), isCall}
		}
		if isCall {
			break
		}
	}
	return fault
}
