package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
)

// evaluation is what came of running an expression once.
type evaluation struct {
	value ref.Val
	err   error
	// omittedFrom is the release of which it read a part that is not kept.
	omittedFrom *graph.Release
}

func (o evaluation) overLimit() bool {
	_, cancelled := errors.AsType[interpreter.EvalCancelledError](o.err)
	return cancelled
}

// evaluate judges the release by a custom rule.
func (in input) evaluate(policyName string, source CustomRule, c *celrule.Expression, work *customWork) []Finding {
	release := in.release
	neighbour := in.write != nil && in.write.New.Ref() != release.Ref()
	b, namespace := &work.cost, release.Namespace
	if neighbour {
		b, namespace = &work.neighbours, ""
	} else if c.Uses["dependents"] {
		b = &work.dependents
	}
	// Past the budget a release still gets a small allowance, so one costly rule cannot hide it from the others.
	program, limit, exhausted := c.Program, celrule.MaxCost, b.exhausted(in.state, namespace)
	if exhausted && neighbour {
		return []Finding{leftOut(release)}
	} else if exhausted {
		program, limit = c.Frugal, celrule.MaxFrugalCost
	}

	lists, grounds := in.neighboursFor(c)
	around := in.surroundingsFor(c)
	o, cost := in.eval(program, limit, lists, around, work)
	if o.overLimit() && len(lists) > 0 && !neighbour { // It may be false whatever the neighbours are.
		alone, costAlone := in.eval(program, limit, nil, around, work)
		if cost += costAlone; alone.value == types.False {
			o = alone
		}
	}
	b.spend(namespace, cost+10*len(grounds))
	if _, isBool := o.value.(types.Bool); o.err == nil && !isBool && !types.IsUnknown(o.value) {
		o.err = fmt.Errorf("it gave a %s, not a bool", o.value.Type().TypeName())
	}

	var f Finding
	switch {
	case types.IsUnknown(o.value):
		f = in.finding("", fmt.Sprintf("%s was not judged by policy %s: %s", release.ID, policyName, around.lacks), around.fix)
		f.unjudged, f.advisory = true, true
	case o.overLimit() && neighbour:
		return []Finding{leftOut(release)}
	case o.overLimit():
		f = in.finding("", fmt.Sprintf("%s was not judged by policy %s: %v", release.ID, policyName, o.err),
			fmt.Sprintf("make the expression of %s cheaper, or what it reads smaller", source.Name))
		// A release answers for its own size and its dependencies, and not for what other namespaces do.
		foreign := func(r *graph.Release) bool { return r.Namespace != release.Namespace }
		f.unjudged, f.advisory = true, slices.ContainsFunc(lists["dependents"], foreign)
		if o.omittedFrom != nil {
			f.advisory = in.write == nil || foreign(o.omittedFrom)
		} else if exhausted && in.write == nil {
			f.advisory, f.Message = true, fmt.Sprintf("%s was not judged by policy %s: its namespace has used up its share of the work", release.ID, policyName)
		}
	case o.err != nil:
		f = in.finding("", fmt.Sprintf("%s could not be judged by policy %s: %.500s", release.ID, policyName, o.err),
			fmt.Sprintf("make the expression of %s cope with this release; has() and ? test for absent fields", source.Name))
	case o.value == types.False:
		message := cmp.Or(source.Message, "it does not meet "+strings.Join(strings.Fields(source.Expression), " "))
		f = in.finding("", fmt.Sprintf("%s: %s", release.ID, message),
			fmt.Sprintf("change the release to meet policy %s, or ask its owners for an exemption", policyName))
	default:
		return nil
	}
	f.Field, f.grounds, f.sources = "/metadata/name", grounds, around.sources
	f.Causes = []Place{{f.Object, "/spec"}, {f.Object, "/metadata"}}
	for _, ref := range around.sources {
		f = f.because(Place{ref, "/spec"})
	}
	return []Finding{f}
}

// neighboursFor returns the lists that an expression uses, by their variable, and the releases that they rest on.
// A forbidden edge is seen from neither end, or a denial would tell a tenant about its target.
func (in input) neighboursFor(c *celrule.Expression) (lists map[string][]*graph.Release, grounds []graph.ID) {
	lists = map[string][]*graph.Release{}
	if c.Uses["dependencies"] {
		grounds = slices.DeleteFunc(in.release.Needs(), in.hiddenFrom(in.release)) // The absent ones too.
		lists["dependencies"] = in.existing(grounds)
	}
	if c.Uses["dependents"] {
		lists["dependents"] = slices.DeleteFunc(in.Graph.Dependents(in.release.ID), func(r *graph.Release) bool {
			return in.hiddenFrom(r)(in.release.ID)
		})
		for _, r := range lists["dependents"] {
			grounds = append(grounds, r.ID)
		}
	}
	return lists, grounds
}

// eval also returns its cost, that of decoding included. A list that it is not given is unknown.
func (in input) eval(program cel.Program, limit int, lists map[string][]*graph.Release, around surroundings, work *customWork) (evaluation, int) {
	reader := &manifestReader{limit: limit, decoded: map[*graph.Release]manifest{}}
	object, costOfObject := work.written, 0
	if object.release != in.release {
		object, costOfObject = decodeManifest(in.release), costToDecode(in.release)
	}
	if in.write != nil && in.write.New.Ref() == in.release.Ref() {
		work.written = object
	}
	unknown := types.NewUnknown(0, nil)
	variables := map[string]any{"object": reader.value(object), "dependencies": unknown, "dependents": unknown}
	variables["source"], variables["namespaceObject"] = unknown, unknown
	for name, fields := range around.variables {
		variables[name] = cutManifest{reader, in.release}.NativeToValue(fields)
	}
	for name, releases := range lists {
		variables[name] = types.NewDynamicList(reader, releases)
	}
	value, details, err := program.Eval(variables)
	cost := limit
	if actual := details.ActualCost(); actual != nil {
		cost = int(min(*actual, celrule.MaxCost)) //nolint:gosec // It is at most celrule.MaxCost.
	}
	return evaluation{value, err, reader.omittedFrom}, costOfEvaluation + costOfObject + around.cost + cost + reader.cost
}
