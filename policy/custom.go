package policy

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
)

// The budgets of all custom rules together, in CEL's units of cost.
var (
	customWork = budget{"custom rules", 2 * celrule.MaxCost, 5 * celrule.MaxCost}
	// Rules that read dependents have a budget apart, since other tenants decide how many those are.
	customWorkOnDependents = budget{"custom rules that read dependents", celrule.MaxCost, 5 * celrule.MaxCost}
	// All releases but the written one share this.
	customWorkOnNeighbours = budget{name: "custom rules on neighbours", perWrite: celrule.MaxCost}
)

func customRule(owner *Policy, source CustomRule, compiled *celrule.Expression) *Rule {
	return &Rule{
		ID: source.Name, Direct: Off, Batch: Off,
		owner: owner, terms: compiled.Terms, readsSource: compiled.Uses["source"],
		check: func(in input) []Finding { return in.evaluate(owner.name, source, compiled) },
		reach: func(st *state, r *graph.Release) []*graph.Release {
			previous := st.before.Graph.Release(r.ID)
			if previous == r || previous != nil && r.Manifest != nil && bytes.Equal(previous.Manifest, r.Manifest) {
				return nil
			}
			var others []*graph.Release
			if compiled.Uses["dependencies"] {
				others = st.Graph.Dependents(r.ID)
			}
			if compiled.Uses["dependents"] {
				others = append(others, st.existing(r.Needs())...)
				if previous != nil {
					others = append(others, st.existing(previous.Needs())...)
				}
			}
			return inTurns(others)
		},
	}
}

// evaluate judges the release by a custom rule.
func (in input) evaluate(policyName string, source CustomRule, c *celrule.Expression) []Finding {
	release := in.release
	neighbour := in.write != nil && in.write.New.Ref() != release.Ref()
	b, namespace := customWork, release.Namespace
	if neighbour {
		b, namespace = customWorkOnNeighbours, ""
	} else if c.Uses["dependents"] {
		b = customWorkOnDependents
	}
	exhausted := in.exhausted(b, namespace)
	if exhausted && neighbour {
		return []Finding{leftOut(release)}
	}
	seen := in.inputFor(c)
	// Past the budget a release still gets a small allowance, so one costly rule cannot hide it from the others.
	seen.Frugal = exhausted
	if in.write != nil && !neighbour {
		seen.Decoded = &in.written
	}
	o := c.Eval(seen.Input)
	in.spend(b, namespace, o.Cost+10*len(seen.grounds))
	if o.Verdict == celrule.OverLimit && len(seen.Lists) > 0 && !neighbour { // It may be false whatever the neighbours are.
		alone := seen.Input
		alone.Lists = nil
		again := c.Eval(alone)
		if in.spend(b, namespace, again.Cost); again.Verdict == celrule.False {
			o = again
		}
	}

	var f Finding
	switch o.Verdict {
	case celrule.Unknown:
		f = in.finding("", fmt.Sprintf("%s was not judged by policy %s: %s", release.ID, policyName, seen.lacks), seen.fix)
		f.Unjudged, f.Advisory = true, true
	case celrule.OverLimit:
		if neighbour {
			return []Finding{leftOut(release)}
		}
		f = in.finding("", fmt.Sprintf("%s was not judged by policy %s: %v", release.ID, policyName, o.Err),
			fmt.Sprintf("make the expression of %s cheaper, or what it reads smaller", source.Name))
		// A release answers for its own size and its dependencies, and not for what other namespaces do.
		foreign := func(r *graph.Release) bool { return r.Namespace != release.Namespace }
		f.Unjudged, f.Advisory = true, slices.ContainsFunc(seen.Lists["dependents"], foreign)
		if o.OmittedFrom != nil {
			f.Advisory = in.write == nil || foreign(o.OmittedFrom)
		} else if exhausted && in.write == nil {
			f.Advisory, f.Message = true, fmt.Sprintf("%s was not judged by policy %s: %s", release.ID, policyName, shareUsedUp)
		}
	case celrule.Failed:
		f = in.finding("", fmt.Sprintf("%s could not be judged by policy %s: %.500s", release.ID, policyName, o.Err),
			fmt.Sprintf("make the expression of %s cope with this release; has() and ? test for absent fields", source.Name))
	case celrule.False:
		message := cmp.Or(source.Message, "it does not meet "+strings.Join(strings.Fields(source.Expression), " "))
		f = in.finding("", fmt.Sprintf("%s: %s", release.ID, message),
			fmt.Sprintf("change the release to meet policy %s, or ask its owners for an exemption", policyName))
	default:
		return nil
	}
	f.Field, f.RestsOn, f.Sources = "/metadata/name", seen.grounds, seen.sources
	if !neighbour || !in.thirdParty(release) { // Or another tenant's old fault would refuse every change to a shared source.
		f.Read = o.Read
	}
	f.Causes = []Place{{Object: f.Object, Field: "/spec"}, {Object: f.Object, Field: "/metadata"}}
	for _, ref := range seen.sources {
		f = f.Because(Place{Object: ref, Field: "/spec"})
	}
	return []Finding{f}
}

// inTurns orders releases so that their namespaces take turns, and one with many cannot use up a budget alone.
func inTurns(releases []*graph.Release) []*graph.Release {
	turn, taken := map[*graph.Release]int{}, map[string]int{}
	for _, r := range releases {
		turn[r] = taken[r.Namespace]
		taken[r.Namespace]++
	}
	slices.SortStableFunc(releases, func(a, b *graph.Release) int { return turn[a] - turn[b] })
	return releases
}

// existing returns those of the releases that are there.
func (st *state) existing(ids []graph.ID) []*graph.Release {
	releases := make([]*graph.Release, len(ids))
	for i, id := range ids {
		releases[i] = st.Graph.Release(id)
	}
	return slices.DeleteFunc(releases, func(r *graph.Release) bool { return r == nil })
}
