package policy

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// readyExprWeightPerRelease bounds the work of compiling the readyExprs of one release.
const readyExprWeightPerRelease = 150_000

func invalidReadyExprRule() rule {
	work := &readyExprWork{weight: budget{perWrite: math.MaxInt, inCheck: 20 * readyExprWeightPerRelease}}
	return rule{
		Rule: Rule{
			ID:      "invalid-ready-expr",
			Summary: "a readyExpr or one of healthCheckExprs that Flux cannot compile",
			Explanation: "An expression does not compile, so Flux stalls the release or Kustomization until its spec changes. A " +
				"readyExpr sees dep and self, and must be of type bool: compare a field with == true. An unknown function only " +
				"warns, since Flux may be newer than helmlatch.",
			Direct: Deny, Batch: Deny, Severity: Error,
		},
		anyKind: true,
		check: func(in input) []Finding {
			switch in.object.Ref().Kind {
			case graph.KindRelease:
				return invalidReadyExprs(in, work)
			case graph.KindKustomization:
				return append(invalidReadyExprs(in, work), invalidHealthCheckExprs(in, work)...)
			}
			return nil
		},
	}
}

func invalidReadyExprs(in input, work *readyExprWork) []Finding {
	var findings []Finding
	bytes, weight, faults, name := 0, 0, map[string]readyExprFault{}, in.object.Ref().String()
	if in.release != nil {
		name = in.release.ID.String()
	}
	for _, d := range in.object.Common().Dependencies {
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
			f := in.finding(d.Field+"/readyExpr", fmt.Sprintf("%s has a readyExpr for %s that %s", name, d.ID, fault.beyond),
				"simplify it, or check that Flux accepts it", d.ID)
			f.Advisory = true
			findings = append(findings, f)
		} else if fault.Fault != "" {
			f := in.finding(d.Field+"/readyExpr",
				fmt.Sprintf("%s has a readyExpr for %s that does not compile: %s", name, d.ID, fault.Fault),
				"write a CEL expression over dep and self that is of type bool", d.ID)
			if f.Advisory = fault.UnknownFunction; f.Advisory {
				f.Fix = "check that your version of Flux has this function"
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// invalidHealthCheckExprs reads the manifest, since no graph keeps these.
func invalidHealthCheckExprs(in input, work *readyExprWork) (findings []Finding) {
	ref := in.object.Ref()
	manifest, kinds := in.Inventory.Get(ref), map[schema.GroupKind]bool{}
	if manifest == nil {
		return nil
	}
	report := func(pointer, cause, fix string, advisory bool) {
		f := in.finding(pointer, fmt.Sprintf("%s: %s %s", ref, field.Path(pointer), cause), fix)
		f.Subject, f.Advisory = pointer, advisory
		findings = append(findings, f)
	}
	for i, entry := range field.At(manifest.JSON, "/spec/healthCheckExprs").Array() {
		pointer := field.Join("/spec/healthCheckExprs", i)
		kind := schema.FromAPIVersionAndKind(entry.Get("apiVersion").Str, entry.Get("kind").Str).GroupKind()
		if kinds[kind] && !kind.Empty() {
			// An older Flux may take one of them.
			report(pointer, "is for the same kind as an earlier entry", "merge them", in.Inventory.Flux.Since("2.9") != inventory.Yes)
		}
		kinds[kind] = true
		for _, key := range []string{"current", "inProgress", "failed"} {
			switch text, pointer := entry.Get(key).Str, pointer+"/"+key; {
			case key == "current" && entry.Get(key).Raw == `""`:
				report(pointer, "is empty", "write a CEL expression over the fields of the object", false)
			case text == "", in.undecided(text):
			case len(text) > limits.ReadyExpr:
				report(pointer, fmt.Sprintf("was not checked: the limit is %d bytes", limits.ReadyExpr), "simplify it, or check that Flux accepts it", true)
			case work.weight.exhausted(in.state, ref.Namespace):
				return append(findings, Finding{Object: ref, Field: pointer, Advisory: true, Fix: "simplify it, or check that Flux accepts it",
					Message: fmt.Sprintf("%s: %s was not judged: its namespace has used up its share of the work", ref, field.Path(pointer))})
			default:
				if fault := work.compileHealthCheck(ref.Namespace, text); fault != "" {
					report(pointer, "does not compile: "+fault, "write a CEL expression over the fields of the object", false)
				}
			}
		}
	}
	return findings
}

func (w *readyExprWork) compileHealthCheck(namespace, expression string) (fault string) {
	if w.healthChecks == nil {
		w.healthChecks = map[[2]string]bool{}
	}
	compiled := celrule.CompileHealthCheckExpr(expression)
	if key := [2]string{namespace, expression}; !w.healthChecks[key] {
		w.healthChecks[key] = true
		w.weight.spend(namespace, compiled.Weight)
	}
	return compiled.Fault
}

// readyExprWork is the weight of the readyExprs that are compiled, and those that each namespace has been charged for.
type readyExprWork struct {
	weight       budget
	compiled     map[[2]string]readyExprFault
	healthChecks map[[2]string]bool
}

// compile charges the object's namespace once for each distinct expression.
func (w *readyExprWork) compile(in input, expression string) readyExprFault {
	namespace := in.object.Ref().Namespace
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
