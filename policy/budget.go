package policy

import "github.com/helmlatch/helmlatch/graph"

// Work is counted, never timed, so that a verdict is the same on every machine.
// docs/limits.md states these limits.

// budget is one kind of work, and how much of it each namespace may cause.
type budget struct {
	perWrite, inCheck int
	spent             map[string]int
}

// neighbourWork is what one built-in rule may spend on the releases around those that it judges.
// A neighbour's own namespace pays, so that a tenant can use up no share but its own.
func neighbourWork() budget { return budget{perWrite: 10_000_000, inCheck: 200_000_000} }

func (b *budget) spend(namespace string, amount int) {
	if b.spent == nil {
		b.spent = map[string]int{}
	}
	b.spent[namespace] += amount
}

func (b *budget) exhausted(st *state, namespace string) bool {
	if st.write != nil {
		return b.spent[namespace] >= b.perWrite
	}
	return b.spent[namespace] >= b.inCheck
}

// affords spends an amount, unless the namespace has used up its share.
func (b *budget) affords(st *state, namespace string, amount int) bool {
	if b.exhausted(st, namespace) {
		return false
	}
	b.spend(namespace, amount)
	return true
}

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
