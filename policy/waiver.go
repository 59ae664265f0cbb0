package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// asksForWaiver heeds no other party to a fault, or one tenant could waive another's finding.
func (p *pass) asksForWaiver(judged graph.Ref) bool {
	if p.rule.waivedOnce {
		return p.waivesChange(judged, p.rule.ID)
	}
	if p.write == nil {
		return waives(p.Graph.Get(judged), p.rule.ID)
	}
	if source, ok := p.write.New.(*graph.Source); ok && slices.Contains(source.Allow, p.rule.ID) {
		return true
	}
	// A release that is being deleted is only in the state before.
	return waives(cmp.Or(p.Graph.Get(judged), p.write.Old), p.rule.ID)
}

// waives reports whether an object is a release that asks to have a rule waived.
func waives(o graph.Object, ruleID string) bool {
	r, ok := o.(*graph.Release)
	return ok && slices.Contains(r.Allow, ruleID)
}

// waivesChange reports whether the write or the commit adds or alters a waiver, on an object or on the source
// of its chart. One that is left behind so protects the next change. Of what is deleted, the stored waiver counts.
func (st *state) waivesChange(judged graph.Ref, ruleID string) bool {
	if st.before == nil {
		return false
	}
	if st.Graph.Get(judged) == nil && st.Inventory.Get(judged) == nil {
		return len(st.before.waivers(judged, ruleID)) > 0
	}
	refs := []graph.Ref{judged}
	if r, ok := st.Graph.Get(judged).(*graph.Release); ok && r.ChartRef != nil && (st.write != nil || st.before.Graph.Get(*r.ChartRef) != nil) {
		refs = append(refs, *r.ChartRef)
	}
	return slices.ContainsFunc(refs, func(ref graph.Ref) bool {
		stored := st.before.waivers(ref, ruleID)
		return slices.ContainsFunc(st.waivers(ref, ruleID), func(waiver string) bool { return !slices.Contains(stored, waiver) })
	})
}

// newWaiver returns one that would count for an update, given those that are stored.
func (p *pass) newWaiver() string {
	if len(p.before.waivers(p.write.New.Ref(), p.rule.ID)) > 0 {
		return p.rule.ID + "=ANY-NEW-TEXT"
	}
	return p.rule.ID
}

// waivers returns those of one rule on an object of any kind, each with its text.
func (st *state) waivers(ref graph.Ref, ruleID string) (all []string) {
	switch o := st.Graph.Get(ref).(type) {
	case *graph.Release:
		all = o.Allow
	case *graph.Source:
		all = o.Allow
	default:
		if manifest := st.Inventory.Get(ref); manifest != nil {
			all = flux.WaiversOf(manifest.Whole())
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(waiver string) bool { return waiver != ruleID && !strings.HasPrefix(waiver, ruleID+"=") })
}
