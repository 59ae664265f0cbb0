package policy

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/plan"
)

// lossCause is what the losses of one finding have in common.
type lossCause struct {
	plan           *plan.Plan
	owner, movesTo graph.Ref
	cause          plan.Cause
	along          *plan.Deletion
	// renamedTo is the release that takes the place of an uninstalled one.
	renamedTo graph.ID
	// newNamespace is that of the plan.Loss.
	newNamespace string
	// meant is set if all that needs the data leaves with it.
	meant, races bool
	doubt        string
	// These keep apart the manifests that policies and waivers treat differently. For a chart's objects, those of the release count.
	namespace string
	waived    bool
}

func lossesOfCommit(_, st *state) []Finding {
	losses := st.plan().Losses()
	findings := reportLosses(st, st.plan(), losses)
	// A suspension only delays a loss, and the commit that ends it shows no difference.
	if resumed := st.plan().Resumed(); resumed != nil {
		lost := sets.New(lists.Map(losses, func(l plan.Loss) graph.Ref { return l.Object.Ref() })...)
		later := slices.DeleteFunc(resumed.Losses(), func(l plan.Loss) bool {
			return lost.Has(l.Object.Ref()) || l.Races && l.MovesTo != graph.Ref{} // By then its new owner has it.
		})
		findings = append(findings, reportLosses(st, resumed, later)...)
	}
	for i := range findings {
		findings[i].Subject = fmt.Sprint(i)
	}
	return findings
}

func reportLosses(st *state, p *plan.Plan, all []plan.Loss) []Finding {
	causes, losses := groupBy(all, func(l plan.Loss) lossCause {
		c := lossCause{plan: p, owner: l.Object.Owner, movesTo: l.MovesTo, cause: l.Cause, newNamespace: l.NewNamespace, along: l.Along, races: l.Races, doubt: l.Doubt}
		if c.owner.Kind != graph.KindRelease {
			c.namespace, c.waived = l.Object.Namespace, st.waivesChange(l.Object.Ref(), DataLoss)
		} else if l.Cause == plan.Uninstalled && l.Along == nil {
			c.renamedTo = p.RenamedTo(c.owner.ID)
		}
		ownerStays := l.Cause != plan.Pruned && l.Cause != plan.Uninstalled || c.renamedTo != graph.ID{} || l.MovesTo != graph.Ref{} || l.Along != nil || l.NewNamespace != ""
		c.meant = len(l.Staying) == 0 && (!ownerStays || !isClaim(l.Object))
		return c
	})
	return lists.Map(causes, func(c lossCause) Finding { return c.finding(st, losses[c]) })
}

func isClaim(o *inventory.Object) bool {
	return o.Kind == "PersistentVolumeClaim" || o.Kind == "StatefulSet"
}

func (c lossCause) finding(st *state, losses []plan.Loss) Finding {
	first := losses[0].Object
	f := Finding{Object: first.Ref(), Field: "/metadata/name", Advisory: c.meant || c.races && c.renamedTo == graph.ID{} || c.doubt != ""}
	if c.owner.Kind == graph.KindRelease {
		f.Object = c.owner
	}
	keep := fmt.Sprintf("to keep the data, have %s annotated with %s in an earlier commit", pronoun(len(losses)), plan.KeepMark(c.owner))
	var event string
	switch successor := c.plan.Successor(c.owner); c.cause {
	case plan.Pruned:
		event = "the prune of " + ownerName(c.owner)
	case plan.Replaced:
		event, keep = "the forced update by "+ownerName(c.owner), "to keep the data, leave the immutable fields as they are"
	case plan.Upgraded:
		event = "the upgrade of " + successor.ID.String()
		st.pointAtUpgrade(&f, successor)
		keep += ", as by a post-renderer, or set the values that keep " + pronoun(len(losses)) + " in the chart"
	case plan.Hooked:
		event = "a hook of " + successor.ID.String()
		st.pointAtUpgrade(&f, successor)
		keep = "Helm deletes a hook before it creates it again: to keep the data, have the chart render " + pronoun(len(losses)) + " without helm.sh/hook"
	case plan.Reinstalled:
		reinstall := reinstallOf(successor.ID, successor.Before, *successor.Reason, st.Inventory.Installed())
		event, keep = fmt.Sprintf("Flux uninstalls %s before it installs it again, since %s. That", successor.ID, successor.Reason.Clause), reinstall.Fix+"; "+keep
		if successor.Reason.Along != nil {
			keep = reinstall.Fix
		}
		if f.Field, f.Causes = reinstall.Field, reinstall.Causes; successor.ID != c.owner.ID {
			f.Position = st.locate(reinstall.Object)
		}
	case plan.Uninstalled:
		if event = "the uninstall of " + c.owner.ID.String(); c.renamedTo != (graph.ID{}) {
			event += fmt.Sprintf(", which is renamed to %s,", c.renamedTo)
			keep = fmt.Sprintf("to rename it in place, set spec.suspend: true on %s in an earlier commit, and give the new one its Helm release's name and namespaces; %s", c.owner.ID, keep)
			f.Position = st.locate(graph.Ref{Kind: graph.KindRelease, ID: c.renamedTo})
		}
	}
	f.Message, f.Fix = event+" deletes "+lostObjects(losses), keep
	switch {
	case c.along != nil:
		f.Message, f.Fix = fmt.Sprintf("the deletion of %s takes along %s: %s", c.along.Object.Ref(), lostObjects(losses), c.along.Clause()), keepOwner(c.along)
	case c.newNamespace != "":
		f.Message += fmt.Sprintf(", and creates %s empty in the namespace %s", pronoun(len(losses)), c.newNamespace)
	case c.movesTo == graph.Ref{}:
	case c.races:
		f.Message += fmt.Sprintf(", unless %s applies %s first", ownerName(c.movesTo), pronoun(len(losses)))
	default:
		f.Message += fmt.Sprintf(", even though %s applies %s too", ownerName(c.movesTo), pronoun(len(losses)))
	}
	if c.plan != st.plan() {
		f.Message, f.Advisory = "once a suspension ends, "+f.Message, true
	}
	if c.doubt != "" {
		f.Message += "; Flux may differ, since " + c.doubt
	}
	stays := st.Graph.Get(f.Object) != nil || st.Inventory.Get(f.Object) != nil
	if !stays && f.Position.File == "" {
		f.Position = st.before.locate(f.Object)
	}
	if !f.Advisory {
		f.Fix += "; if the loss is meant, " + waiverAdvice(f.Object, DataLoss, stays)
	}
	return f
}

// waiverAdvice is for a rule that is waivedOnce.
func waiverAdvice(on graph.Ref, ruleID string, stays bool) string {
	when := "an earlier commit"
	if stays {
		when = "this commit"
	}
	return fmt.Sprintf("annotate %s with %s: %s=REASON in %s", on, flux.AllowAnnotation, ruleID, when)
}

// lostObjects names what is deleted, kind by kind, and what goes with it.
func lostObjects(losses []plan.Loss) string {
	var parts []string
	kinds, byKind := groupBy(losses, func(l plan.Loss) string { return l.Object.Kind })
	for _, kind := range kinds {
		var names []string
		var users, staying []*inventory.Object
		for _, l := range byKind[kind] {
			names, users, staying = append(names, l.Object.ID().String()), append(users, l.Users...), append(staying, l.Staying...)
		}
		text := "the " + kind + " " + few(names)
		if len(names) > 1 {
			text = "the " + kind + "s " + few(names)
		}
		switch {
		case kind == "StatefulSet":
			text = "the claims of " + text
		case kind == "PersistentVolumeClaim":
		case len(staying) > 0:
			text += fmt.Sprintf(", with %s still in Git (%s)", termtext.Count(len(staying), "object that is", "objects that are"), few(objectNames(staying)))
		default:
			text += ", with " + few(objectNames(users))
		}
		parts = append(parts, text)
	}
	return list(parts, "and")
}

func objectNames(objects []*inventory.Object) (names []string) {
	for _, o := range objects {
		names = append(names, o.Kind+" "+o.ID().String())
	}
	return names
}

func ownerName(owner graph.Ref) string {
	if owner == (graph.Ref{}) {
		return "the manifests' Kustomization"
	}
	return owner.String()
}

func pronoun(count int) string {
	if count == 1 {
		return "it"
	}
	return "them"
}

// groupBy returns the keys in the order in which they come first.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) (keys []K, groups map[K][]T) {
	groups = map[K][]T{}
	for _, item := range items {
		key := keyOf(item)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], item)
	}
	return keys, groups
}

// locate returns where an object is named, or nothing.
func (st *state) locate(ref graph.Ref) graph.Position {
	if o := st.Inventory.Get(ref); o != nil {
		return o.Locate("/metadata/name")
	}
	return graph.Position{}
}

// pointAtUpgrade puts a finding on a release's chart or, if that keeps its version, on the first value that changes.
func (st *state) pointAtUpgrade(f *Finding, change *plan.Change) {
	r := st.Graph.Release(change.ID)
	if f.Object, f.Field, f.Causes = r.Ref(), "/spec/chart/spec/chart", chartPlaces(r); r.ChartRef != nil {
		f.Field = "/spec/chartRef/name"
	}
	if o := st.Inventory.Get(r.Ref()); o != nil && change.Action == plan.Reconfigure {
		f.Position = o.Locate(cmp.Or(change.Field, "/metadata/name"))
	}
}
