package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// Flux looks at a release's gates only when it reconciles that release, so Ready says nothing of the ranges.

// unmetRanges returns the ranges of r on a dependency that exclude a version, as text.
func unmetRanges(r *live.Release, id graph.ID, version string) string {
	var unmet []string
	for _, d := range r.Dependencies {
		if d.ID == id && d.Range != nil && !r.GatesOff && !live.Admits(d.Range.Set(), version) {
			unmet = append(unmet, d.Range.String())
		}
	}
	return strings.Join(unmet, ", ")
}

func hasRange(r *live.Release, id graph.ID) bool { return unmetRanges(r, id, "") != "" }

// leftRanges returns the dependencies that have left the ranges of a Ready release.
func leftRanges(c *Snapshot, s *Status, r *live.Release) (waits []Wait) {
	for _, id := range r.Needs() {
		if !hasRange(r, id) {
			continue
		}
		switch dep, readable := read[*live.Release](c, releaseRef(id)); {
		case !readable:
			s.note("cannot read %s, so it may have left its range since Flux last looked", id)
		case dep != nil && dep.Running() != "" && unmetRanges(r, id, dep.Running()) != "":
			waits = append(waits, Wait{Verb: "needs", On: outOfRange(c, r, c.status(dep.Ref()), true), Range: unmetRanges(r, id, dep.Running())})
		}
	}
	return waits
}

// outOfRange explains a dependency that has rolled out, but to another version than r needs. moved is true if r
// is Ready, so the dependency has left the range since. When both are upgraded together, the other change may still
// be on its way from Git. So r is blocked only if the commit is applied, or if moved and no Kustomization of either is busy.
func outOfRange(c *Snapshot, r *live.Release, dep *Status, moved bool) *Status {
	other := get[*live.Release](c, dep.Ref)
	if other == nil || dep.Outcome != RolledOut {
		return dep
	}
	settled := *dep
	settled.Reason = "runs " + dep.Running + " and is not being upgraded"
	settled.Fix = fmt.Sprintf("change the version of %s, or the range that %s has for it", dep.ID, r.ID)
	declared := chartOf(c, other).declared
	mayFloatIn := declared.Exact() == nil && slices.ContainsFunc(r.Dependencies, func(d graph.Edge) bool {
		return d.ID == dep.ID && d.Range != nil && !d.Range.Set().Intersect(declared.Set()).Empty()
	})
	if c.Commit != "" && (moved || !mayFloatIn) || moved && !ownerIsBusy(c, r) && !ownerIsBusy(c, other) {
		settled.Outcome = Blocked
	}
	return withOwner(c, &settled)
}

// ownerIsBusy reports whether a Kustomization of a release has yet to apply what its source offers.
func ownerIsBusy(c *Snapshot, r *live.Release) bool {
	return slices.ContainsFunc(ownersOf(c, r), func(k *live.Kustomization) bool {
		from, ready := get[*live.Source](c, k.From), k.Condition(meta.ReadyCondition)
		running := ready.Status != metav1.ConditionFalse && ready.Status != metav1.ConditionTrue && !k.Checking()
		return !k.Suspended && (running || ready.Reason == meta.DependencyNotReadyReason || from != nil && from.Artifact.Revision != k.Status.LastAttemptedRevision)
	})
}

// LeftBehind returns the running releases whose range the last upgrade of one of ids has left.
func LeftBehind(c *Snapshot, ids []graph.ID) (dependents []graph.ID) {
	type move struct{ from, to string }
	moves := map[graph.ID]move{}
	for _, id := range ids {
		if r := get[*live.Release](c, releaseRef(id)); r != nil {
			if m := (move{live.PlainVersion(r.Newest("superseded").ChartVersion), r.Running()}); m.from != "" && m.to != "" && m.from != m.to {
				moves[id] = m
			}
		}
	}
	if len(moves) == 0 {
		return nil
	}
	for _, r := range releases(c) {
		if r.Running() != "" && !r.Terminating && slices.ContainsFunc(r.Needs(), func(id graph.ID) bool {
			m, moved := moves[id]
			return moved && unmetRanges(r, id, m.from) == "" && unmetRanges(r, id, m.to) != ""
		}) {
			dependents = append(dependents, r.ID)
		}
	}
	return dependents
}
