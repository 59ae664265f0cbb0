package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// Deadlock is to writes of Kustomizations what Cycle is to those of releases.
const Deadlock = "deadlock"

// cycleOfWrittenKustomization judges its dependsOn, and nothing else of it.
func cycleOfWrittenKustomization(in input) (findings []Finding) {
	k, ok := in.object.(*graph.Kustomization)
	if !ok {
		return nil
	}
	entries := k.Dependencies[:min(len(k.Dependencies), limits.Dependencies)]
	cut := len(entries) < len(k.Dependencies)
	cycleThrough := func(first []graph.ID, follow func(graph.Edge) bool) []graph.ID {
		return waits.KustomizationCycle(in.Graph, k.ID, first, func(from *graph.Kustomization, d graph.Edge) bool {
			cut = cut || slices.Contains(from.Omitted, "dependencies")
			return follow(d)
		})
	}

	added := waits.Added(in.before.Graph.Dependencies(k.Ref()), entries)
	if path := cycleThrough(added, readyWaits{}.waitsForReady); path != nil {
		findings = append(findings, kustomizationCycle(in.state, path))
	} else if path := cycleThrough(idsOf(entries), func(graph.Edge) bool { return true }); path != nil {
		f := kustomizationCycle(in.state, path)
		f.Message, f.Advisory = f.Message+" (it is stored already, or a readyExpr in it does not wait for Ready)", true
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

func entryFor(entries []graph.Edge, on graph.ID) (graph.Edge, bool) {
	if i := slices.IndexFunc(entries, func(d graph.Edge) bool { return d.ID == on }); i >= 0 {
		return entries[i], true
	}
	return graph.Edge{}, false
}
