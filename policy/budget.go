package policy

import "github.com/helmlatch/helmlatch/graph"

// Work is counted, never timed, so that a verdict is the same on every machine.
// docs/limits.md states these limits.

// budget is one kind of work, and how much of it each namespace may cause in one write and in one Check.
type budget struct {
	name              string
	perWrite, inCheck int
}

// account is one namespace's share of a budget.
type account struct{ budget, namespace string }

// neighbourWork is what one built-in rule may spend on the releases around those that it judges.
// A neighbour's own namespace pays, so that a tenant can use up no share but its own.
func neighbourWork(ruleID string) budget { return budget{ruleID, 10_000_000, 200_000_000} }

func (st *state) spend(b budget, namespace string, amount int) {
	if st.spent == nil {
		st.spent = map[account]int{}
	}
	st.spent[account{b.name, namespace}] += amount
}

func (st *state) exhausted(b budget, namespace string) bool {
	if st.write != nil {
		return st.spent[account{b.name, namespace}] >= b.perWrite
	}
	return st.spent[account{b.name, namespace}] >= b.inCheck
}

// affords spends an amount, unless the namespace has used up its share.
func (st *state) affords(b budget, namespace string, amount int) bool {
	if st.exhausted(b, namespace) {
		return false
	}
	st.spend(b, namespace, amount)
	return true
}

const shareUsedUp = "its namespace has used up its share of the work"

// leftOut is what a rule returns for a release that it had no budget for.
func leftOut(r *graph.Release) Finding { return Finding{Object: r.Ref(), LeftOut: true} }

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
