package policy

import (
	"maps"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
)

// duty is one thing that the policies, or the defaults, hold an object to.
type duty struct {
	setting
	rule string
	// external has the patterns of the releases that need not exist, where the rule asks for that.
	external []string
}

// dutyKey tells which duties can stand in for each other. A custom rule has one for each term of its expression, whatever its name.
type dutyKey struct{ what, when string }

// occasion is a way in which an object comes to be judged.
type occasion struct {
	name  string
	write *Change
}

var occasions = []occasion{{"check", nil}, {"direct writes", &Change{}}, {"batch writes", &Change{Batch: true}}}

// runsOn reports whether the rule can have a finding on an object of a kind, in a write or else in Check.
func (r *Rule) runsOn(kind graph.Kind, write bool) bool {
	switch {
	case kind != graph.KindRelease && !r.anyKind:
		return false
	case write:
		return r.Direct != ""
	}
	return r.Severity != "" || r.Direct == Off
}

func (g Governance) matching(o graph.Object) []*Policy {
	return slices.DeleteFunc(slices.Clone(g.Policies), func(p *Policy) bool { return !p.Matches(o.Common(), g.NamespaceLabels) })
}

// duties returns what an object is held to at a time.
func (g Governance) duties(o graph.Object, at time.Time) map[dutyKey][]duty {
	duties := map[dutyKey][]duty{}
	st := &state{Input: Input{Policies: g.matching(o), NamespaceLabels: g.NamespaceLabels, Now: at}}
	for _, when := range occasions {
		st.write = when.write
		for _, r := range rulesOf(st.Policies) {
			if !r.runsOn(o.Ref().Kind, st.write != nil) {
				continue
			}
			whats := []string{r.ID}
			if r.owner != nil {
				whats = r.terms
			}
			var external []string
			for _, p := range st.Policies {
				if r == missingDependencyRule && st.write == nil {
					external = append(external, p.spec.External...)
				}
			}
			for _, s := range st.settings(r, o.Common()) {
				for _, what := range whats {
					key := dutyKey{what, when.name}
					duties[key] = append(duties[key], duty{s, r.ID, external})
				}
			}
		}
	}
	return duties
}

func (s setting) strength() int {
	switch {
	case s.action == Warn:
		return 0
	case s.waivable:
		return 1
	}
	return 2
}

// lostAmong says how a duty falls short of what it was, or returns "" if another is at least as strict.
func (d duty) lostAmong(others []duty) (how string) {
	how = "no longer applies"
	for _, other := range others {
		was, is := d.config, other.config
		switch {
		case is.Max > was.Max, was.IncludeSources && !is.IncludeSources, !covers(was.Allow, is.Allow), !covers(d.external, other.external):
			how = "allows more"
		case other.strength() >= d.strength():
			return ""
		case other.action == Warn:
			how = "only warns"
		default:
			how = "can be waived"
		}
	}
	return how
}

// loss is a rule that an object is held to less by. Its policy is empty for a default.
type loss struct{ rule, policy, text string }

// losses compares what an object is held to with what it is held to under other policies,
// as next, both now and whenever one of its exemptions would have ended.
func (g Governance) losses(o graph.Object, after Governance, next graph.Object, now time.Time) (losses []loss) {
	times := []time.Time{now}
	for _, p := range g.Policies {
		for i, end := range p.expiries {
			if end.After(now) && matches(p.spec.Exemptions[i].Release, o.Ref().ID.String()) {
				times = append(times, end)
			}
		}
	}
	occasionsOf := map[loss]map[string]bool{}
	for _, at := range times {
		kept := after.duties(next, at)
		for key, duties := range g.duties(o, at) {
			for _, d := range duties {
				how := d.lostAmong(kept[key])
				if how == "" {
					continue
				}
				if after.rewrites(d, key.what) {
					how = "has lost or changed a condition"
				}
				l := loss{d.rule, d.policy, d.rule + " " + how}
				if occasionsOf[l] == nil {
					occasionsOf[l] = map[string]bool{}
				}
				occasionsOf[l][key.when] = true
			}
		}
	}
	for l, when := range occasionsOf {
		if len(when) < len(occasions) {
			l.text += " in " + list(slices.Sorted(maps.Keys(when)), "and")
		}
		losses = append(losses, l)
	}
	return losses
}

// rewrites reports whether a custom rule is still there, without one of its terms.
func (g Governance) rewrites(d duty, term string) bool {
	return slices.ContainsFunc(rulesOf(g.Policies), func(r *Rule) bool {
		return r.owner != nil && r.owner.name == d.policy && r.ID == d.rule && !slices.Contains(r.terms, term)
	})
}

// blame picks, of the policies that an object has left or come under, the one that brings a loss about.
func (l loss) blame(changed []*Policy) *Policy {
	rank := func(p *Policy) int {
		_, names := p.rules[l.rule]
		exempts := slices.ContainsFunc(p.spec.Exemptions, func(e Exemption) bool { return slices.Contains(e.Rules, l.rule) })
		return slices.Index([]bool{p.name == l.policy, names, exempts, p.spec.Waivable != nil, len(p.spec.External) > 0, true}, true)
	}
	return slices.MinFunc(changed, func(a, b *Policy) int { return rank(a) - rank(b) })
}

// covers reports whether patterns match all that others do, as far as their text shows.
func covers(patterns, others []string) bool {
	return !slices.ContainsFunc(others, func(other string) bool { return !slices.Contains(patterns, other) && !matchesAny(patterns, other) })
}
