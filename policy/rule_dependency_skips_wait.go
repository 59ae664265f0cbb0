package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

var dependencySkipsWaitRule = &Rule{
	ID:      "dependency-skips-wait",
	Summary: "a dependency that is Ready too early: a release with disableWait, or a Kustomization that does not wait for its releases",
	Explanation: "The dependency is Ready before its workloads run, so depending on it orders very little. Remove " +
		"disableWait from a release. Give a Kustomization wait: true or health checks on its releases.",
	Direct: Warn, Batch: Warn, Severity: Warning,
	check: func(in input) []Finding {
		var findings []Finding
		in.eachDependency(func(d graph.Edge, target *graph.Release) {
			if target != nil && len(target.SkipsWait) > 0 {
				f := in.finding(d.Field+"/name",
					fmt.Sprintf("%s depends on %s, which has disableWait for %s and so is Ready before its workloads are",
						in.release.ID, d.ID, list(target.SkipsWait, "and")),
					fmt.Sprintf("remove disableWait from %s", d.ID), d.ID)
				f.SharedCause = d.ID.String()
				findings = append(findings, f.Because(Place{Object: target.Ref(), Field: "/spec/install/disableWait"}, Place{Object: target.Ref(), Field: "/spec/upgrade/disableWait"}))
			}
		})
		return findings
	},
	reach: directDependents, checkCluster: kustomizationsThatSkipWait,
}

// kustomizationsThatSkipWait reports, once each, the Kustomizations that others depend on and that are Ready before their releases.
func kustomizationsThatSkipWait(st *state) (findings []Finding) {
	all := st.Graph.Kustomizations()
	// entries has, for each Kustomization, the first entry of each that waits for it.
	entries := map[graph.ID][]Place{}
	for _, k := range all {
		for _, d := range k.Dependencies {
			known := entries[d.ID]
			if st.Graph.Kustomization(d.ID) != nil && d.WaitsForReady() && (len(known) == 0 || known[len(known)-1].Object != k.Ref()) {
				entries[d.ID] = append(known, Place{Object: k.Ref(), Field: d.Field})
			}
		}
	}
	for _, k := range all {
		if len(entries[k.ID]) == 0 {
			continue
		}
		u := unawaited{g: st.Graph, seen: map[graph.Ref]bool{}}
		u.visit(k, true)
		// If one of those releases waits for the Kustomization, wait: true would be a deadlock.
		if len(u.releases) == 0 || st.waits().Holds(k.Ref(), u.releases...) {
			continue
		}
		names := func(refs []graph.Ref) string {
			var words []string
			for _, ref := range refs {
				if st.unreadable(k, ref) {
					ref.ID = graph.ID{Name: "(one in another namespace)"}
				}
				words = append(words, ref.ID.String())
			}
			return few(words)
		}
		var later []graph.Ref
		for _, entry := range entries[k.ID] {
			later = append(later, entry.Object)
		}
		slices.SortFunc(u.releases, graph.Ref.Compare)
		findings = append(findings, Finding{
			Object: k.Ref(), Field: "/spec/wait", Causes: entries[k.ID][:min(len(later), maxCauses)], SharedCause: "wait",
			Message: fmt.Sprintf("%s does not wait for HelmRelease %s, so depending on it does not put %s after that", k.Ref(), names(u.releases), names(later)),
			Fix:     fmt.Sprintf("give Kustomization %s wait: true, or healthChecks on the releases that are needed", names(u.withoutWait)),
		})
	}
	return findings
}

// unawaited finds the releases below a Kustomization that it is Ready without.
type unawaited struct {
	g    *graph.Graph
	seen map[graph.Ref]bool
	// withoutWait lists the Kustomizations on the way to releases that lack wait: true.
	releases    []graph.Ref
	withoutWait []graph.Ref
}

// visit takes a Kustomization, and whether all of those above it wait for it.
func (u *unawaited) visit(k *graph.Kustomization, awaited bool) {
	if k == nil || u.seen[k.Ref()] || awaited && !k.Wait && choosesChecks(k) {
		return
	}
	u.seen[k.Ref()] = true
	checked := map[graph.Ref]bool{}
	if awaited && !k.Wait {
		u.markChecked(k.Referenced(graph.HealthCheck), checked)
	}
	before := len(u.releases)
	for _, ref := range k.Applies {
		waited := awaited && (k.Wait || checked[ref])
		if ref.Kind == graph.KindKustomization {
			u.visit(u.g.Kustomization(ref.ID), waited)
		} else if r, ok := u.g.Get(ref).(*graph.Release); ok && !waited && !r.Suspended && !u.seen[ref] {
			u.releases, u.seen[ref] = append(u.releases, ref), true
		}
	}
	if len(u.releases) > before && !k.Wait {
		u.withoutWait = append(u.withoutWait, k.Ref())
	}
}

// choosesChecks reports whether a Kustomization's owner has picked what to wait for: one of its
// releases, or a workload or a CRD, which stands for whichever release installs it.
func choosesChecks(k *graph.Kustomization) bool {
	checked := map[graph.Ref]bool{}
	for _, ref := range k.Referenced(graph.HealthCheck) {
		checked[ref] = ref.Kind == graph.KindRelease
	}
	return k.ChecksOthers || slices.ContainsFunc(k.Applies, func(ref graph.Ref) bool { return checked[ref] })
}

// markChecked notes health checks, and takes the releases that they wait for out of the search.
func (u *unawaited) markChecked(checks []graph.Ref, checked map[graph.Ref]bool) {
	for _, ref := range checks {
		checked[ref] = true
		if r, ok := u.g.Get(ref).(*graph.Release); ok && !u.seen[ref] {
			u.seen[ref] = true
			u.markChecked(r.Targets(), checked)
		}
	}
}
