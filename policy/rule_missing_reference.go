package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/waits"
)

func missingReferenceRule() rule {
	m := &missingReferences{names: newNameIndex()}
	return rule{
		Rule: Rule{
			ID:      "missing-reference",
			Summary: "a chartRef, sourceRef, valuesFrom, substituteFrom, health check or namespace that names nothing",
			Explanation: "An object names a source, a ConfigMap, a Secret, a namespace or a health check that does not exist, so it never " +
				"becomes Ready. The usual causes are a namespace left out, the hash that kustomize adds to a generated name, and " +
				"a file that no kustomization.yaml lists.",
			Severity: Error,
		},
		anyKind: true, check: m.check, checkCluster: missingNamespaces,
	}
}

type missingReferences struct {
	names *nameIndex
	// users counts the objects that refer to each absent one. A source that is made
	// elsewhere may have thousands, and gets one warning, which takes it off this list.
	users map[graph.Ref]int32
	// owned has the objects of each owner.
	owned map[graph.Ref][]*inventory.Object
}

func (m *missingReferences) of(st *state, o graph.Object) []graph.Edge {
	return edgesTo(absent, st, o, m.names, func(e graph.Edge) bool { return !isDependency(e) && st.listed(e.Kind) })
}

func (m *missingReferences) countUsers(st *state) {
	m.users = map[graph.Ref]int32{}
	for o := range st.Graph.All() {
		for _, e := range m.of(st, o) {
			m.users[e.Ref]++
		}
	}
}

func (m *missingReferences) check(in input) []Finding {
	findings := mistypedHealthChecks(in)
	for _, e := range m.of(in.state, in.object) {
		if m.users == nil {
			m.countUsers(in.state)
		}
		users := m.users[e.Ref]
		if users == 0 {
			continue
		}
		fix, shown := explainAbsence(in, e, m.names)
		if shown == noSlip && !worthAWarning(in, e) {
			others := m.insteadOf(in, e)
			if others == nil {
				continue
			}
			fix = fmt.Sprintf("name what it applies, itself or in a chart: %s. If an operator makes the object, a HelmReleasePolicy can list it as external", few(others))
		}
		wait := waits.Wait{From: waits.Milestone{Ref: in.object.Ref()}, To: waits.Milestone{Ref: e.Ref}, Reason: e.Reason}
		f := in.finding(e.Field+"/name", wait.String()+", which does not exist", fix, e.ID)
		if f.Advisory = shown != certainSlip || in.object.Common().Suspended; shown != certainSlip {
			if delete(m.users, e.Ref); users > 1 {
				f.Message += fmt.Sprintf(" (%d objects refer to it)", users)
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// worthAWarning is asked of an absent object where nothing shows a slip.
func worthAWarning(in input, e graph.Edge) bool {
	// A chart or an operator may make any other kind. What does not build only looks
	// absent, and a health check mostly names what its own path has.
	return madeByHand(e.Kind) && !in.Inventory.MayHave(e.Ref, inventory.Failed) &&
		(e.Reason != graph.HealthCheck || !in.mayApplyUnread(in.object.Ref(), e.Ref))
}

// madeByHand is true of Flux's kinds, which people write.
func madeByHand(kind graph.Kind) bool {
	return slices.Contains([]graph.Kind{
		graph.KindRelease, graph.KindKustomization, graph.KindResourceSet, graph.KindOCIRepository, graph.KindHelmChart,
		graph.KindHelmRepository, "GitRepository", "Bucket", "ExternalArtifact",
	}, kind)
}
