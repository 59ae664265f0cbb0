package policy

import (
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Check judges a whole cluster, and returns its findings sorted by object.
// Of a stored cluster it lists only so many, and counts the rest: see Finding.Unlisted.
func Check(in Input) []Finding {
	now := &state{Input: in}
	if in.Base != nil {
		now.before = &state{Input: in}
		now.before.Graph, now.before.Inventory, now.before.Base = in.Base, in.BaseInventory, nil
		now.before.ChartFaults = in.BaseChartFaults
	}

	found, objects := newListing(in.Stored), in.Graph.Objects()
	wanted := sync.OnceValue(func() bool { return now.wantsUnread(false) })
	encryptedWanted := sync.OnceValue(func() bool { return now.wantsUnread(true) })
	// A Quiet finding is dropped unless a rule needs the unread part. One with no Lacks is about an encrypted file.
	isNeedless := func(d Decision) bool {
		return d.Quiet && d.Policy == "" && !wanted() && (len(d.Lacks) > 0 || !encryptedWanted())
	}
	newlyFound := newlyRuledOut(now)
	for _, r := range rulesOf(in.Policies) {
		p := &pass{state: now, rule: r}
		existed := sync.OnceValue(func() func(Decision) bool {
			base := p.earlier()
			return base.has(func() (all []Decision) {
				base.checkAll(in.Base.Objects(), func(some []Decision) { all = append(all, some...) })
				return all
			})
		})
		p.checkAll(objects, func(decisions []Decision) {
			kept := decisions[:0]
			for _, d := range decisions {
				switch {
				case in.Base == nil || !existed()(d):
				case d.Unjudged && d.Advisory: // What was not judged at the base either may still hide a new fault.
				case !newlyFound(d):
					continue
				case d.Object.Kind != flux.KindPolicy: // Admission lets a stored fault stay, so the commit applies.
					d.Severity, d.Message = Warning, "by a new or stricter policy, "+d.Message
				}
				kept = append(kept, d)
			}
			found.add(kept)
		})
		found.add(p.reportLeftOut())
		for _, f := range in.Reported {
			if f.Rule == p.rule.ID {
				found.add(slices.DeleteFunc(p.decideAlone(f), isNeedless))
			}
		}
	}
	return found.findings()
}

// checkAll reports a few decisions at a time, since there may be too many to keep.
func (p *pass) checkAll(objects []graph.Object, report func([]Decision)) {
	r := p.rule
	for _, o := range objects {
		if _, isRelease := o.(*graph.Release); r.check != nil && (isRelease || r.anyKind) {
			report(p.judge(r.check, o))
		}
	}
	var findings []Finding
	if r.checkCluster != nil {
		findings = r.checkCluster(p.state)
	}
	if r.checkCommit != nil && p.before != nil {
		findings = append(findings, r.checkCommit(p.before, p.state)...)
	}
	for _, f := range findings {
		decisions := p.decideAlone(f)
		if r.heedsFormer {
			former := pass{state: p.under(*p.Former), rule: r}
			decisions = append(decisions, former.decideAlone(f)...)
		}
		report(decisions)
	}
}
