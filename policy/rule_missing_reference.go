package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/waits"
)

var missingReferenceRule = &Rule{
	ID:      "missing-reference",
	Summary: "a chartRef, sourceRef, valuesFrom, substituteFrom, health check or namespace that names nothing",
	Explanation: "A source, ConfigMap, Secret, namespace or health check target does not exist, so the object that names " +
		"it never becomes Ready. Correct the reference or, if the target is made elsewhere, list it as external in a " +
		"policy (NAME/* for a namespace).",
	Severity: Error,
	anyKind:  true, check: missingReferences, checkCluster: missingNamespaces,
}

// absentReferences returns an object's first edge to each absent object that is no dependency.
func absentReferences(st *state, o graph.Object) []graph.Edge {
	return edgesTo(absent, st, o, func(e graph.Edge) bool { return !isDependency(e) && st.listed(e.Kind) })
}

func countReferrers(st *state) map[graph.Ref]int {
	counts := map[graph.Ref]int{}
	for o := range st.Graph.All() {
		for _, e := range absentReferences(st, o) {
			counts[e.Ref]++
		}
	}
	return counts
}

func missingReferences(in input) []Finding {
	findings := mistypedHealthChecks(in)
	for _, e := range absentReferences(in.state, in.object) {
		if in.referrers == nil {
			in.referrers = countReferrers(in.state)
		}
		users := in.referrers[e.Ref]
		if users == 0 {
			continue
		}
		fix, shown := explainAbsence(in, e)
		if shown == noSlip && !worthAWarning(in, e) {
			others := insteadOf(in, e)
			if others == nil {
				continue
			}
			fix = fmt.Sprintf("name what it applies, itself or in a chart: %s. If an operator makes the object, a HelmReleasePolicy can list it as external", few(others))
		}
		wait := waits.Wait{From: waits.Milestone{Ref: in.object.Ref()}, To: waits.Milestone{Ref: e.Ref}, Reason: e.Reason}
		f := in.finding(e.Field+"/name", wait.String()+", which does not exist", fix, e.ID)
		if f.Advisory = shown != certainSlip || in.object.Common().Suspended; shown != certainSlip {
			if delete(in.referrers, e.Ref); users > 1 {
				f.Message += fmt.Sprintf(" (%d objects refer to it)", users)
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// worthAWarning reports whether to report an absent object although nothing points to a mistake.
func worthAWarning(in input, e graph.Edge) bool {
	// The object may be in a part that failed to build or, for a health check,
	// in an unread part of what the Kustomization itself applies.
	return isFluxKind(e.Kind) && !in.Inventory.MayHave(e.Ref, inventory.Failed) &&
		(e.Reason != graph.HealthCheck || !in.mayApplyUnread(in.object.Ref(), e.Ref))
}

// isFluxKind is true of the kinds that people write, and that a chart or an operator seldom makes.
func isFluxKind(kind graph.Kind) bool {
	return slices.Contains([]graph.Kind{
		graph.KindRelease, graph.KindKustomization, graph.KindResourceSet, graph.KindOCIRepository, graph.KindHelmChart,
		graph.KindHelmRepository, "GitRepository", "Bucket", "ExternalArtifact",
	}, kind)
}
