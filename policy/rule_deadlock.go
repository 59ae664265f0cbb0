package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/waits"
)

func deadlockRule() rule {
	return rule{
		Rule: Rule{
			ID:      Deadlock,
			Summary: "a loop of waits through Kustomizations, ResourceSets, sources, or the objects of valuesFrom and substituteFrom",
			Explanation: "Kustomizations, releases or the objects that they need wait for each other in a loop, so none becomes " +
				"Ready. A cluster that grew step by step may be running all the same, and hang only when it is built anew. Remove " +
				"one of the waits, or move a release into a Kustomization that is applied earlier.",
			Direct: Deny, Batch: Deny, Severity: Error,
		},
		checkCluster: deadlocks, checkWrite: cycleOfWrittenKustomization, anyKind: true,
	}
}

func deadlocks(st *state) []Finding {
	var findings []Finding
	for _, loop := range st.waits().Loops() {
		f := deadlockFinding(st, loop)
		f.Advisory = f.Advisory || slices.ContainsFunc(loop.Waits, func(w waits.Wait) bool { return usesAPI(w) && st.mayGetAPIEarlier(w.From.Ref) })
		findings = append(findings, f)
	}
	return findings
}

func deadlockFinding(st *state, loop waits.Loop) Finding {
	f := Finding{Object: loop.Waits[0].From.Ref, Fix: "remove one of these waits", Advisory: loop.Doubtful}
	var steps []string
	about, concealed := st.Graph.Get(f.Object), false
	for _, w := range loop.Waits {
		if w.To.Ref != f.Object {
			f.Related = append(f.Related, w.To.ID)
		}
		if f.Field == "" && w.From.Ref == f.Object {
			f.Field = w.Field
		}
		if w.Field != "" && len(f.Causes) < maxCauses {
			f.Causes = append(f.Causes, Place{Object: w.From.Ref, Field: w.Field})
		}
		for _, ref := range []*graph.Ref{&w.From.Ref, &w.To.Ref} {
			if ref.Namespace != "" && st.unreadable(about, *ref) {
				ref.ID, concealed = graph.ID{Name: "in another namespace"}, true
			}
		}
		steps = append(steps, w.String())
	}
	if len(steps) > maxCycleShown {
		steps = append(steps[:maxCycleShown:maxCycleShown], fmt.Sprintf("and %d more steps", len(steps)-maxCycleShown))
	}
	verdict := "can never become Ready, because it waits for itself"
	if loop.Doubtful {
		verdict = "depends on itself, and goes on only if a readyExpr that reads no status lets it"
	}
	f.Message = fmt.Sprintf("%s %s:\n%s", f.Object, verdict, strings.Join(steps, "\n"))
	created := slices.IndexFunc(loop.Waits, func(w waits.Wait) bool {
		return w.Reason == graph.AppliedBy && w.From.Kind != graph.KindKustomization
	})
	switch {
	case len(steps) == 1:
		f.Fix = fmt.Sprintf("remove the entry, or give the name and namespace of the %s that is meant", f.Object.Kind)
	case concealed:
	case slices.ContainsFunc(loop.Waits, usesAPI):
		f.Fix = apiLoopFix(loop)
	case created < 0:
	case loop.Waits[created].To.Kind == graph.KindRelease:
		f.Fix = fmt.Sprintf("remove one of these waits, or set install.disableWait and upgrade.disableWait on %s", loop.Waits[created].To.ID)
	case loop.Waits[created].To.Kind == graph.KindResourceSet:
		f.Fix += fmt.Sprintf(", or apply %s earlier", loop.Waits[created].From.Ref)
	case loop.Waits[created].From.Kind == graph.KindRelease:
		f.Fix += ", or apply the release that is waited for from an earlier Kustomization"
	default:
		f.Fix += fmt.Sprintf(", or apply %s from an earlier Kustomization", loop.Waits[created].From.Ref)
	}
	return f
}
