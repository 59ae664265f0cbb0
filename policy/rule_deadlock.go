package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// Deadlock is to writes of Kustomizations what Cycle is to those of releases.
const Deadlock = "deadlock"

var deadlockRule = &Rule{
	ID:      Deadlock,
	Summary: "a loop of waits through Kustomizations, ResourceSets, sources, namespaces, CRDs, or the objects of valuesFrom and substituteFrom",
	Explanation: "Objects wait for each other in a loop, so none becomes Ready. A cluster that grew step by step may hang " +
		"only when it is rebuilt. Remove one of the waits, or apply a release from an earlier Kustomization.",
	Direct: Deny, Batch: Deny, Severity: Error,
	checkCluster: deadlocks, checkWrite: cycleOfWrittenKustomization, anyKind: true,
}

func deadlocks(st *state) []Finding {
	var findings []Finding
	for _, loop := range st.waits().Loops() {
		if slices.ContainsFunc(loop.Waits, func(w waits.Wait) bool {
			return usesNamespace(w) && slices.ContainsFunc(st.Graph.Namespaces, func(n graph.Namespace) bool { return n.Name == w.To.Name && st.externalNamespace(n) })
		}) {
			continue
		}
		f := deadlockFinding(st, loop)
		f.Advisory = slices.ContainsFunc(loop.Waits, func(w waits.Wait) bool {
			return usesAPI(w) && st.mayGetEarlier(w.From.Ref, "") || usesNamespace(w) && st.mayGetEarlier(w.From.Ref, w.To.Name)
		})
		if !f.Advisory && slices.ContainsFunc(loop.Waits, st.mayNotWait) {
			f.Message, f.Advisory = f.Message+"\nunless the cluster has Flux 2.7 or the feature gate UseHelm3Defaults, under which Helm does not wait for Flux objects", true
		}
		findings = append(findings, f)
	}
	return findings
}

func usesNamespace(w waits.Wait) bool { return w.Reason == graph.UsesNamespace }

func deadlockFinding(st *state, loop waits.Loop) Finding {
	f := Finding{Object: loop.Waits[0].From.Ref, Fix: "remove one of these waits"}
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
	if loop.OnlySorted {
		verdict = "depends on itself, and whatever its readyExprs say, such a cycle keeps new commits from the Kustomizations of a source"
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
	case slices.ContainsFunc(loop.Waits, usesNamespace):
		w := loop.Waits[slices.IndexFunc(loop.Waits, usesNamespace)]
		f.Fix = fmt.Sprintf("apply %s with %s or before it. %s", w.To.Ref, w.From.Ref, externalNamespaceFix(w.To.Name))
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

// cycleOfWrittenKustomization judges its dependsOn, and nothing else of it.
func cycleOfWrittenKustomization(in input) (findings []Finding) {
	k, ok := in.object.(*graph.Kustomization)
	if !ok {
		return nil
	}
	entries := k.Dependencies[:min(len(k.Dependencies), limits.Dependencies)]
	cut := len(entries) < len(k.Dependencies)
	cycleThrough := func(first []graph.ID) []graph.ID {
		return waits.KustomizationCycle(in.Graph, k.ID, first, func(from *graph.Kustomization, _ graph.Edge) bool {
			cut = cut || slices.Contains(from.Omitted, "dependencies")
			return true
		})
	}

	added := waits.Added(in.before.Graph.Dependencies(k.Ref()), entries)
	if path := cycleThrough(added); path != nil {
		findings = append(findings, kustomizationCycle(in.state, path))
	} else if path := cycleThrough(idsOf(entries)); path != nil {
		f := kustomizationCycle(in.state, path)
		f.Message, f.Advisory = f.Message+" (it is stored already)", true
		findings = append(findings, f)
	} else if cut {
		findings = append(findings, Finding{
			Object: k.Ref(), Field: "/spec/dependsOn", Advisory: true, Fix: "depend on fewer Kustomizations",
			Message: fmt.Sprintf("%s, or one that it depends on, has over %d dependencies, and a cycle through the rest was not looked for", k.Ref(), limits.Dependencies),
		})
	}
	return findings
}

func idsOf(entries []graph.Edge) (ids []graph.ID) {
	for _, d := range entries {
		ids = append(ids, d.ID)
	}
	return ids
}

// kustomizationCycle reports a path that starts at the written Kustomization.
func kustomizationCycle(st *state, path []graph.ID) Finding {
	k := st.Graph.Kustomization(path[0])
	entry, _ := entryFor(k.Dependencies, path[1%len(path)])
	f := Finding{
		Object: k.Ref(), Related: path[1:], Field: entry.Field, Parties: path, Fix: "remove one of these dependencies",
		Message: "dependency cycle among Kustomizations: " + st.path(k, append(slices.Clone(path), k.ID), maxCycleShown),
	}
	if len(path) == 1 {
		f.Message += " (it depends on itself)"
		f.Fix = "remove the entry, or give the name and namespace of the Kustomization that is meant"
	}
	return f
}
