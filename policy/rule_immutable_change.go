package policy

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/plan"
)

const immutableChange = "immutable-change"

var immutableChangeRule = &Rule{
	ID:      immutableChange,
	Summary: "with --base: an update that the API server refuses, as of a selector or a Job's template",
	Explanation: "The commit changes a field that no update may change, such as a selector or a Job's template. That " +
		"fails the Helm upgrade, or stops the Kustomization. Keep the field, or have the object created anew.",
	Severity:   Error,
	waivedOnce: true,
	checkCommit: func(_, st *state) (findings []Finding) {
		type cause struct {
			owner            graph.Ref
			doubt, namespace string
			waived           bool
		}
		causes, refusals := groupBy(st.plan().Refused, func(r plan.Refusal) cause {
			if r.Object.Owner.Kind == graph.KindRelease {
				return cause{owner: r.Object.Owner, doubt: r.Doubt}
			}
			return cause{r.Object.Owner, r.Doubt, r.Object.Namespace, st.waivesChange(r.Object.Ref(), immutableChange)}
		})
		for i, c := range causes {
			f := refusedUpdates(st, refusals[c])
			f.Subject = fmt.Sprint(i)
			findings = append(findings, f)
		}
		return findings
	},
}

// refusedUpdates is the finding for some that have one owner.
func refusedUpdates(st *state, refusals []plan.Refusal) Finding {
	first, owner := refusals[0], refusals[0].Object.Owner
	var parts []string
	holdsData := false
	clauses, byClause := groupBy(refusals, func(r plan.Refusal) string { return r.Clause })
	for _, clause := range clauses {
		var names []string
		for _, r := range byClause[clause] {
			names = append(names, r.Object.Kind+" "+r.Object.ID().String())
			holdsData = holdsData || r.Object.Kind == "PersistentVolumeClaim" || r.Object.Kind == "CustomResourceDefinition"
		}
		parts = append(parts, clause+" "+few(names))
	}
	f := Finding{Object: first.Object.Ref(), Field: first.Field, Advisory: first.Doubt != ""}
	f.Message = fmt.Sprintf("the commit %s, and the API server's refusal stops %s", few(parts), ownerName(owner))
	anew := "have Flux delete and create the object, by the annotation " + plan.ForceMark(owner)
	if owner.Kind == graph.KindRelease {
		st.pointAtUpgrade(&f, st.plan().Of(owner.ID))
		f.Message = fmt.Sprintf("the upgrade of %s %s, which the API server refuses", owner.ID, few(parts))
		anew = "delete the object by hand just before the upgrade, a StatefulSet with --cascade=orphan, and " + waiverAdvice(owner, immutableChange, true)
	} else {
		f.Position = first.Object.Locate(first.Field)
	}
	switch {
	case first.Field == "/spec/versions":
		f.Fix = "first roll out a CRD that has both versions and stores the new one, migrate the objects, and take the old one out of status.storedVersions"
	case first.Field == plan.StrategyField:
		f.Fix = "write out spec.strategy.rollingUpdate in an earlier commit, so that Flux can remove it; or " + anew
	case holdsData:
		f.Fix = "keep the field as it was, or copy the data to an object with a new name: deleting this one deletes its data"
	default:
		f.Fix = "keep the field as it was; or " + anew
	}
	if f.Advisory {
		f.Message += "; Flux may differ, since " + first.Doubt
	}
	return f
}
