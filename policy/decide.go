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
	// Policy names the HelmReleasePolicy that chose the action, if any did.
	Policy string

	// judged is the release whose judgement gave it, which need not be its Object.
	judged graph.ID
}

// Grounds returns the releases whose state the finding rests on or, for a write
// to a Kustomization, the other Kustomizations.
func (d Decision) Grounds() []graph.ID {
	ids := slices.Concat(d.Related, d.grounds)
	if d.Object.Kind == graph.KindRelease {
		ids = append(ids, d.Object.ID)
	}
	return ids
}

// Sources returns the sources that a custom rule read for the finding, or found absent.
func (d Decision) Sources() []graph.Ref { return slices.Clone(d.sources) }

// setting is how one policy, or the defaults, treat one rule for one release.
type setting struct {
	policy   string
	action   Action
	waivable bool
	config   RuleConfig
}

// settings returns a setting for each matching policy that names the rule, or
// else the default. It leaves out those that are off or exempt the release.
func (x *run) settings(r rule, release *graph.Release) []setting {
	return x.fillSettings(make([]setting, 0, 1), r, release) // Inlined, so the usual single one stays on the stack.
}

func (x *run) fillSettings(settings []setting, r rule, release *graph.Release) []setting {
	named := false
	fallback := setting{action: x.defaultAction(r), waivable: r.waivableByDefault()}
	restricted := false
	for _, p := range x.Policies {
		if r.owner != nil && r.owner != p || !p.Matches(release, x.NamespaceLabels) {
			continue
		}
		exempt := p.exempts(release.ID, r.ID, x.Now)
		waivable := slices.Contains(p.spec.Waivable, r.ID) || p.spec.Waivable == nil && r.waivableByDefault()
		if config, ok := p.rules[r.ID]; ok {
			named = true
			if action := x.configuredAction(r, config); action != Off && !exempt {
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

func (x *run) defaultAction(r rule) Action {
	switch {
	case x.write != nil && x.write.Batch:
		return cmp.Or(r.Batch, Off)
	case x.write != nil:
		return cmp.Or(r.Direct, Off)
	case r.Severity == Error:
		return Deny
	case r.Severity == Warning:
		return Warn
	}
	return Off
}

func (x *run) configuredAction(r rule, config RuleConfig) Action {
	action := config.Action
	if action == "" { // The policy gives inBatch alone.
		action = x.defaultAction(r)
	}
	if x.write == nil || !x.write.Batch {
		return action
	}
	if config.InBatch == "" && action == Deny && r.Batch == Warn {
		return Warn // Refusing this in a batch can wedge a commit, so a policy must ask for it.
	}
	return cmp.Or(config.InBatch, action)
}

// judge runs one of a rule's checks on a release under each of its settings.
func (x *run) judge(r rule, check func(input) []Finding, release *graph.Release) []Decision {
	var decisions []Decision
	for _, s := range x.settings(r, release) {
		for _, f := range check(input{x, release, s.config}) {
			decisions = append(decisions, x.decide(r, s, release, f))
		}
	}
	return decisions
}

// decideAlone decides a finding that was not made for one release's settings.
func (x *run) decideAlone(r rule, f Finding) []Decision {
	subject, ok := x.Graph.Get(f.Object).(*graph.Release)
	if !ok {
		subject = &graph.Release{Node: graph.Node{ID: f.Object.ID}} // Policies can still match its namespace.
	}
	return x.judge(r, func(input) []Finding { return []Finding{f} }, subject)
}

func (x *run) decide(r rule, s setting, release *graph.Release, f Finding) Decision {
	d := Decision{Finding: f, Policy: s.policy, Waivable: s.waivable, judged: release.ID}
	d.Rule, d.Severity = r.ID, Warning
	if s.action == Deny && !f.advisory {
		if d.Waived = s.waivable && x.asksForWaiver(r.ID, release); !d.Waived {
			d.Severity = Error
		}
	}
	return d
}

// asksForWaiver heeds no other party to a fault, or one tenant could waive another's finding.
func (x *run) asksForWaiver(ruleID string, release *graph.Release) bool {
	if x.write != nil {
		if source, ok := x.write.New.(*graph.Source); ok && slices.Contains(source.Allow, ruleID) {
			return true
		}
	}
	return slices.Contains(release.Allow, ruleID)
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
