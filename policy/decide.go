package policy

import (
	"cmp"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Decision is a finding with what the policies made of it. In a Verdict, the
// severity Error means that it refuses the write.
type Decision struct {
	Finding
	// Waived is true when an object's own waiver made a denial a warning.
	Waived bool
	// Waivable is true when such a waiver would.
	Waivable bool
	// NewWaiver is set where only a waiver that comes with the write counts, and is one that would.
	NewWaiver string
	// Policy names the HelmReleasePolicy that chose the action, if any did.
	Policy string

	// judged is the release whose judgement gave it, which need not be its Object.
	judged graph.ID
}

// Grounds returns the releases whose state the finding rests on or, for a write
// to a Kustomization, the other Kustomizations.
func (d Decision) Grounds() []graph.ID {
	ids := slices.Concat(d.Related, d.RestsOn)
	if d.Object.Kind == graph.KindRelease {
		ids = append(ids, d.Object.ID)
	}
	return ids
}

// setting is how one policy, or the defaults, treat one rule for one object.
type setting struct {
	policy   string
	action   Action
	waivable bool
	config   RuleConfig
}

// settings returns a setting for each matching policy that names the rule, or
// else the default. It leaves out those that are off or exempt the object.
func (st *state) settings(r *Rule, n *graph.Node) []setting {
	return st.fillSettings(make([]setting, 0, 1), r, n) // Inlined, so the usual single one stays on the stack.
}

func (st *state) fillSettings(settings []setting, r *Rule, n *graph.Node) []setting {
	named := false
	fallback := setting{action: st.defaultAction(r), waivable: r.waivableByDefault()}
	restricted := false
	for _, p := range st.Policies {
		if r.owner != nil && r.owner != p || !p.Matches(n, st.NamespaceLabels) {
			continue
		}
		exempt := p.exempts(n.ID, r.ID, st.Now)
		waivable := slices.Contains(p.spec.Waivable, r.ID) || p.spec.Waivable == nil && r.waivableByDefault()
		if config, ok := p.rules[r.ID]; ok {
			named = true
			if action := st.configuredAction(r, config); action != Off && !exempt {
				settings = append(settings, setting{p.name, action, waivable, config})
			}
			continue
		}
		// A policy's waivers and exemptions apply to the defaults as well.
		if exempt {
			fallback.action = Off
		}
		if p.spec.Waivable != nil {
			fallback.waivable = waivable && (fallback.waivable || !restricted)
			restricted = true
		}
	}
	if named || fallback.action == Off {
		return settings
	}
	return append(settings, fallback)
}

func (st *state) defaultAction(r *Rule) Action {
	switch {
	case st.write != nil && st.write.Batch:
		return cmp.Or(r.Batch, Off)
	case st.write != nil:
		return cmp.Or(r.Direct, Off)
	case r.Severity == Error:
		return Deny
	case r.Severity == Warning:
		return Warn
	}
	return Off
}

func (st *state) configuredAction(r *Rule, config RuleConfig) Action {
	action := config.Action
	if action == "" { // The policy gives inBatch alone.
		action = st.defaultAction(r)
	}
	if st.write == nil || !st.write.Batch {
		return action
	}
	if config.InBatch == "" && action == Deny && r.Batch == Warn {
		return Warn // Refusing this in a batch can wedge a commit, so a policy must ask for it.
	}
	return cmp.Or(config.InBatch, action)
}

// strictest sorts decisions, and keeps the gravest of those that several
// policies made about one finding.
func strictest(decisions []Decision) []Decision {
	rank := func(d Decision) int {
		switch {
		case d.Severity == Error && !d.Waivable:
			return 0
		case d.Severity == Error:
			return 1
		}
		return 2
	}
	// Findings about a file have no object to tell them apart.
	same := func(a, b Decision) int {
		if c := compareFindings(a.Finding, b.Finding); c != 0 || a.Rule != BuildFailed && a.Rule != IncompleteInput {
			return c
		}
		return cmp.Compare(a.Message, b.Message)
	}
	slices.SortStableFunc(decisions, func(a, b Decision) int { return cmp.Or(same(a, b), rank(a)-rank(b)) })
	return slices.CompactFunc(decisions, func(a, b Decision) bool { return same(a, b) == 0 })
}
