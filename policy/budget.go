package policy

import (
	"fmt"
	"math"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
)

// Work is counted, never timed, so that a verdict is the same on every machine.
// docs/rules.md states these limits.

// budget is one kind of work, and how much of it one namespace may cause.
type budget struct {
	name              string
	perWrite, inCheck int
}

var (
	// The cost of custom rules, in CEL's units. Rules that read dependents have
	// a budget apart, since other tenants decide how many those are.
	customCost     = budget{"custom", 2 * celrule.MaxCost, 5 * celrule.MaxCost}
	dependentsCost = budget{"dependents", celrule.MaxCost, 5 * celrule.MaxCost}
	// neighbourCost is for all custom rules on all releases but the one written.
	neighbourCost = budget{name: "neighbours", perWrite: celrule.MaxCost}
	// readyExprWeight is the weight of the distinct readyExprs that are compiled.
	readyExprWeight = budget{"readyExpr", math.MaxInt, 20 * readyExprWeightPerRelease}
	// namesCompared is the names that "did you mean" looks at.
	namesCompared = budget{"names", 100_000, 5_000_000}
)

// neighbourWork is what one built-in rule may spend on the releases around those that it judges.
func neighbourWork(ruleID string) budget { return budget{"rule " + ruleID, 10_000_000, 200_000_000} }

// account is a budget's use by one namespace.
type account struct{ budget, namespace string }

func (x *run) spend(b budget, namespace string, amount int) {
	if x.spent == nil {
		x.spent = map[account]int{}
	}
	x.spent[account{b.name, namespace}] += amount
}

func (x *run) exhausted(b budget, namespace string) bool {
	limit := b.inCheck
	if x.write != nil {
		limit = b.perWrite
	}
	return x.spent[account{b.name, namespace}] >= limit
}

// affords charges the work on a neighbour to the neighbour's own namespace, so
// that a tenant can use up no share but its own. It notes what is left out.
func (x *run) affords(ruleID string, neighbour *graph.Release, work int) bool {
	if x.exhausted(neighbourWork(ruleID), neighbour.Namespace) {
		x.skip(neighbour)
		return false
	}
	x.spend(neighbourWork(ruleID), neighbour.Namespace, work)
	return true
}

// workToJudge is about that of one built-in rule on a release, in comparisons of two names.
func workToJudge(r *graph.Release) int {
	entries, intervals := len(r.Dependencies), 0
	for _, d := range r.Dependencies {
		if d.Range != nil {
			intervals += d.Range.Set().Intervals()
		}
	}
	return 300 + entries*(100+entries) + intervals*(100+entries)
}

// demandOf is demandOn for a neighbour, as far as its namespace's share goes.
func (x *run) demandOf(ruleID string, neighbour *graph.Release, on graph.ID) (demand, bool) {
	if !x.affords(ruleID, neighbour, 100+len(neighbour.Dependencies)) {
		return demand{}, false
	}
	d, ok := demandOn(neighbour, on)
	x.spend(neighbourWork(ruleID), neighbour.Namespace, 200*d.intervals*(1+len(d.ranges)/16))
	return d, ok
}

func (x *run) skip(r *graph.Release) {
	if x.skipped == nil {
		x.skipped = map[graph.ID]bool{}
	}
	x.skipped[r.ID] = true
}

// reportSkipped says which releases a rule has left out: for a write in one
// warning that names none, and otherwise in one for each.
func (x *run) reportSkipped(r rule) (decisions []Decision) {
	warn := func(object graph.Ref, message string) {
		decisions = append(decisions, Decision{Finding: Finding{
			Rule: r.ID, Severity: Warning, Object: object, Field: "/metadata", Message: message, advisory: true,
			Fix: "see Limits in helmlatch's docs/rules.md",
		}})
	}
	if x.write != nil && len(x.skipped) > 0 {
		warn(x.write.New.Ref(), fmt.Sprintf("the effect of this write on %d other releases was not judged: "+
			"that is more work than one write may take", len(x.skipped)))
	} else {
		for id := range x.skipped {
			warn(graph.Ref{Kind: graph.KindRelease, ID: id}, fmt.Sprintf("%s was not judged in full: its namespace has used up its share of the work", id))
		}
	}
	x.skipped = nil
	return decisions
}
