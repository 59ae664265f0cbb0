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

// maxWeightOfRelease bounds the work of compiling the readyExprs of one release.
const maxWeightOfRelease = 150_000

const simplifyFix = "simplify it, or check that Flux accepts it"

var compileWork = budget{"compiling", math.MaxInt, 20 * maxWeightOfRelease}

var invalidReadyExprRule = &Rule{
	ID:      "invalid-ready-expr",
	Summary: "a readyExpr or one of healthCheckExprs that Flux cannot compile",
	Explanation: "A readyExpr or one of healthCheckExprs does not compile, so Flux stalls the object. A readyExpr sees " +
		"dep and self, and must be a bool: compare a field with == true.",
	Direct: Deny, Batch: Deny, Severity: Error,
	anyKind: true,
	check: func(in input) []Finding {
		if kind := in.object.Ref().Kind; kind != graph.KindRelease && kind != graph.KindKustomization {
			return nil
		}
		return append(invalidReadyExprs(in), invalidHealthCheckExprs(in)...)
	},
}

func invalidReadyExprs(in input) (findings []Finding) {
	bytes, weight, seen := 0, 0, map[string]bool{}
	for _, d := range in.object.Common().Dependencies {
		report := func(cause, fix string, advisory bool) {
			f := in.finding(d.Field+"/readyExpr", fmt.Sprintf("%s has a readyExpr for %s that %s", shortName(in.object.Ref()), d.ID, cause), fix, d.ID)
			f.Advisory = advisory
			findings = append(findings, f)
		}
		switch text := d.ReadyExpr; {
		case text == "", in.undecided(text):
		case len(text) > limits.ReadyExpr || strings.HasPrefix(text, graph.Omitted):
			report(fmt.Sprintf("was not checked: the limits are %d bytes for one, and %d for a release", limits.ReadyExpr, limits.ReadyExprs), simplifyFix, true)
		case !seen[text] && (bytes+len(text) > limits.ReadyExprs || weight >= maxWeightOfRelease):
			report("was not judged: those before it take all the work that one release may", simplifyFix, true)
		default:
			compiled, afforded := in.compile(expression{namespace: in.object.Ref().Namespace, text: text})
			if !seen[text] {
				bytes, weight, seen[text] = bytes+len(text), weight+compiled.Weight, true
			}
			switch {
			case !afforded:
				report("was not judged: "+shareUsedUp, simplifyFix, true)
			case compiled.TooComplex:
				report("was not judged: it is too complex to compile", simplifyFix, true)
			case compiled.UnknownFunction:
				report("does not compile: "+compiled.Fault, "check that your version of Flux has this function", true)
			case compiled.Fault != "":
				report("does not compile: "+compiled.Fault, "write a CEL expression over dep and self that is of type bool", false)
			}
		}
	}
	return findings
}

// invalidHealthCheckExprs reads the manifest, since no graph keeps these.
func invalidHealthCheckExprs(in input) (findings []Finding) {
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
				report(pointer, fmt.Sprintf("was not checked: the limit is %d bytes", limits.ReadyExpr), simplifyFix, true)
			default:
				if compiled, afforded := in.compile(expression{ref.Namespace, text, true}); !afforded {
					report(pointer, "was not judged: "+shareUsedUp, simplifyFix, true)
					return findings
				} else if compiled.TooComplex {
					report(pointer, "was not judged: it is too complex to compile", simplifyFix, true)
				} else if compiled.Fault != "" {
					report(pointer, "does not compile: "+compiled.Fault, "write a CEL expression over the fields of the object", false)
				}
			}
		}
	}
	return findings
}

// expression is a readyExpr or one of healthCheckExprs, as one namespace has written it.
type expression struct {
	namespace, text string
	healthCheck     bool
}

// compile charges the namespace once for each distinct expression. It is false if the namespace has used up its share.
func (st *state) compile(e expression) (celrule.ReadyExpr, bool) {
	if compiled, paid := st.compiled[e]; paid || st.exhausted(compileWork, e.namespace) {
		return compiled, paid
	}
	if st.compiled == nil {
		st.compiled = map[expression]celrule.ReadyExpr{}
	}
	compile := celrule.CompileReadyExpr
	if e.healthCheck {
		compile = celrule.CompileHealthCheckExpr
	}
	st.compiled[e] = compile(e.text)
	st.spend(compileWork, e.namespace, st.compiled[e].Weight)
	return st.compiled[e], true
}
