package watch

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
)

// Flux looks at a release's gates only when it reconciles that release, so Ready says nothing of the ranges.

// unmetRanges returns the ranges of r on a dependency that exclude a version.
func (r *release) unmetRanges(id graph.ID, version string) (unmet []string) {
	for _, d := range r.node.Dependencies {
		if d.ID == id && d.Range != nil && !r.node.GatesOff && !admits(d.Range.Set(), version) {
			unmet = append(unmet, d.Range.String())
		}
	}
	return unmet
}

// leftRanges returns the dependencies that have left the ranges of a Ready release.
func (j *Judge) leftRanges(s *Status, r *release) (waits []Wait) {
	for _, id := range r.node.Needs() {
		if r.unmetRanges(id, "") == nil {
			continue
		}
		o, err := j.reader.Get(graph.Ref{Kind: graph.KindRelease, ID: id})
		if j.tolerate(err); err != nil {
			s.Notes = append(s.Notes, fmt.Sprintf("cannot read %s, so it may have left its range since Flux last looked", id))
		}
		dep, ok := o.(*release)
		if !ok || dep.running() == "" {
			continue
		}
		if unmet := r.unmetRanges(id, dep.running()); unmet != nil {
			waits = append(waits, Wait{Verb: "needs", On: j.outOfRange(r, j.Release(id), true), Range: strings.Join(unmet, ", ")})
		}
	}
	return waits
}

// outOfRange explains a dependency that has rolled out, but to another version than r needs. In a
// lockstep upgrade the other half may be on its way from Git, which without a commit only a moved
// dependency of a Ready release can rule out.
func (j *Judge) outOfRange(r *release, dep *Status, moved bool) *Status {
	other, ok := get[*release](j, dep.Ref)
	if !ok || dep.Outcome != RolledOut {
		return dep
	}
	settled := *dep
	settled.Reason = "runs " + dep.Running + " and is not being upgraded"
	settled.Fix = fmt.Sprintf("change the version of %s, or the range that %s has for it", dep.ID, r.node.ID)
	declared := j.chart(&Status{}, other).declared
	mayFloatIn := declared.Exact() == nil && slices.ContainsFunc(r.node.Dependencies, func(d graph.Edge) bool {
		return d.ID == dep.ID && d.Range != nil && !d.Range.Set().Intersect(declared.Set()).Empty()
	})
	if j.revision != "" && (moved || !mayFloatIn) || moved && !slices.ContainsFunc(append(j.owners(r), j.owners(other)...), j.busy) {
		settled.Outcome = Blocked
	}
	return j.withOwner(&settled, other)
}

// busy reports whether a Kustomization has yet to apply what its source offers.
func (j *Judge) busy(owner graph.Ref) bool {
	k, ok := get[kustomization](j, owner)
	if !ok || k.Spec.Suspend {
		return false
	}
	from, ok := get[*source](j, k.source())
	ready := k.condition(meta.ReadyCondition)
	return ok && from.Status.Artifact.Revision != k.Status.LastAttemptedRevision ||
		ready.Reason == meta.DependencyNotReadyReason || ready.Status != metav1.ConditionFalse && ready.Status != metav1.ConditionTrue && !k.checking()
}

// leftBehind returns the running releases whose range the last upgrade of one of ids has left.
func (j *Judge) leftBehind(ids []graph.ID) (dependents []graph.ID) {
	moved := map[graph.ID]*release{}
	for _, id := range ids {
		if r, ok := get[*release](j, graph.Ref{Kind: graph.KindRelease, ID: id}); ok && r.ranBefore() != "" {
			moved[id] = r
		}
	}
	if len(moved) == 0 {
		return nil
	}
	for _, r := range j.releases() {
		if r.running() != "" && r.DeletionTimestamp == nil && slices.ContainsFunc(r.node.Needs(), func(id graph.ID) bool {
			dep := moved[id]
			return dep != nil && r.unmetRanges(id, dep.running()) != nil && r.unmetRanges(id, dep.ranBefore()) == nil
		}) {
			dependents = append(dependents, r.node.ID)
		}
	}
	return dependents
}

// ranBefore returns the version that the running one has replaced, if that is another.
func (r *release) ranBefore() string {
	i := slices.IndexFunc(r.Status.History, func(s *helmv2.Snapshot) bool { return s.Status == "superseded" })
	if i < 0 || r.running() == "" || plainVersion(r.Status.History[i].ChartVersion) == plainVersion(r.running()) {
		return ""
	}
	return r.Status.History[i].ChartVersion
}
