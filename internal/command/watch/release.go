package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
)

// release asks its questions in the order in which a change travels, from Git to the pods. A
// status says nothing about a change that has not reached it: an old failure is as stale as an old Ready.
func (j *Judge) release(s *Status, r *release) *Status {
	ready := r.condition(meta.ReadyCondition)
	s.ready = r.ready()
	chart := j.chart(s, r)
	s.Running, s.Wanted = plainVersion(r.running()), cmp.Or(chart.version, chart.tag.String())
	s.Notes = append(s.Notes, j.targets[s.ID].notes...)
	s.Workloads = j.workloads(s, r)

	if waits := j.unapplied(s, r); len(waits) > 0 {
		return s.wait(waits...)
	}
	if r.DeletionTimestamp != nil {
		return r.deleting(s.end(Failed, "is being deleted", ""))
	}
	if r.Spec.Suspend {
		return s.end(Suspended, "is suspended"+r.suspendedAt(chart), "")
	}
	if reason := j.targets[s.ID].missedBy(r, chart); reason != "" {
		s.Wanted = cmp.Or(j.targets[s.ID].Version.String(), s.Wanted)
		return j.withOwner(s.in(Pending, reason, ""), r)
	}
	if ready.Reason == helmv2.DependencyNotReadyReason {
		return j.awaitingDependencies(s, r, ready.Message)
	}
	if stalled := r.stalled(); stalled.Status == metav1.ConditionTrue && !spentRetries(stalled) {
		return s.end(Failed, stallReason(stalled), stalled.Message)
	}
	if ready.Status == "" {
		return s.in(Pending, "waits for helm-controller to see its latest change", "")
	}
	if chart.awaited != nil {
		return s.wait(waitsFor(chart.awaited))
	}
	if phase := r.action(); phase != "" {
		s.Waits = j.nested(r, phase)
		return s.in(phase, r.actionReason(phase, chart), "")
	}
	if ready.Status == metav1.ConditionFalse && !helmFailed(ready) {
		return obstructed(s, ready)
	}
	if !chart.attempted {
		return s.in(Pending, "waits for helm-controller to pick up "+cmp.Or(chart.version, ShortDigest(chart.digest), "the new chart"), "")
	}
	if requested(r.Annotations, r.Status.ReconcileRequestStatus) {
		return s.in(Pending, "waits for helm-controller to finish the run that was requested", "")
	}
	if ready.Status == metav1.ConditionFalse {
		return failure(s, r)
	}
	// helm-controller stores its conditions a moment before the rest of a status.
	if attempt := plainVersion(r.Status.LastAttemptedRevision); !s.ready || attempt != "" && s.Running != "" && attempt != s.Running {
		return s.in(Pending, "waits for helm-controller to finish with its latest change", "")
	}
	return j.deployed(s, r, chart)
}

// deployed judges a release that is Ready at its generation.
func (j *Judge) deployed(s *Status, r *release, chart chart) *Status {
	for _, asked := range []graph.Declared{j.targets[s.ID].Version, chart.declared} {
		if asked.Known() && !admits(asked.Set(), r.running()) {
			s.Wanted = asked.String()
			return s.in(Pending, fmt.Sprintf("runs %s, and Flux has not yet moved it to %s", cmp.Or(s.Running, "nothing"), asked), "")
		}
	}
	if reason := r.unappliedPostRenderers(); reason != "" {
		return s.failByPostRenderers(withoutPostRenderers, reason)
	}
	s.Wanted = s.Running
	if chart.tag.Known() && !admits(chart.tag.Set(), r.running()) {
		s.Notes = append(s.Notes, fmt.Sprintf("the tag %s beside its digest is not the chart's version, and Flux ignores it", chart.tag))
	}
	if waits := j.leftRanges(s, r); len(waits) > 0 {
		return s.wait(waits...)
	}
	if r.skippedWait() {
		if waits := unfinished(s.Workloads); len(waits) > 0 {
			if s.wait(waits...).Outcome == Blocked {
				return s.end(Failed, "", "")
			}
			return s.in(Starting, "", "")
		}
	}
	if r.condition(meta.ReconcilingCondition).Status == metav1.ConditionTrue {
		return s.in(Verifying, "runs "+s.Running+", and helm-controller is checking it for changes", "")
	}
	return s.end(RolledOut, strings.TrimSuffix("is ready and runs "+s.Running, " and runs "), "")
}

// obstructed explains a release that fails before Helm is run. Flux retries all of these.
func obstructed(s *Status, ready metav1.Condition) *Status {
	switch ready.Reason {
	case "SourceNotReady", helmv2.ArtifactFailedReason:
		return s.in(Waiting, "waits for its chart", ready.Message)
	case "ValuesError":
		return s.in(Retrying, "cannot read its values, and Flux keeps trying", ready.Message)
	}
	return s.in(Retrying, "is not ready, and Flux keeps trying", ready.Message)
}

// ready is what Flux checks of a dependency. Unlike condition, it takes a Ready of any generation.
func (r *release) ready() bool {
	return apimeta.IsStatusConditionTrue(r.Status.Conditions, meta.ReadyCondition) && r.Status.ObservedGeneration == r.Generation
}

// running returns the version of the newest Helm revision that is deployed. After a failed
// upgrade, that is not the newest revision.
func (r *release) running() string {
	for _, revision := range r.Status.History {
		if revision.Status == "deployed" {
			return revision.ChartVersion
		}
	}
	return ""
}

func (r *release) suspendedAt(chart chart) string {
	running := plainVersion(r.running())
	switch {
	case running == "":
		return " and was never installed"
	case chart.declared.Known() && !admits(chart.declared.Set(), running):
		return fmt.Sprintf(" at %s, so its move to %s has not begun", running, chart.declared)
	}
	return " at " + running
}

// action returns what Helm is doing now. Only the message of the Reconciling condition tells:
// lastAttemptedReleaseAction is stored after the action.
func (r *release) action() Phase {
	ready := r.condition(meta.ReadyCondition)
	rest, _ := strings.CutPrefix(r.condition(meta.ReconcilingCondition).Message, "Running '")
	action, _, _ := strings.Cut(rest, "'")
	switch {
	case action == "test" && ready.Status != metav1.ConditionFalse:
		return Testing
	case action == "rollback" && ready.Reason != helmv2.RollbackSucceededReason:
		return RollingBack
	case ready.Status != metav1.ConditionUnknown:
		// The message outlives an install or upgrade that fails before Helm stores a revision.
		return ""
	case action == "install" || action != "upgrade" && len(r.Status.History) == 0:
		return Installing
	}
	return Upgrading
}

func (r *release) actionReason(phase Phase, chart chart) string {
	version := plainVersion(r.Status.LastAttemptedRevision)
	switch {
	case phase == Testing:
		return "is running its Helm tests"
	case phase == RollingBack:
		return "is being rolled back, since " + r.attempt() + " failed"
	case phase == Installing:
		return strings.TrimSuffix("is being installed at "+version, " at ")
	case version == plainVersion(r.running()) && !chart.attempted:
		return "is being upgraded"
	case version == plainVersion(r.running()):
		return "is being upgraded, with the same chart version"
	}
	return strings.TrimSuffix("is being upgraded to "+version, " to ")
}

// skippedWait reports whether Helm called the last action done without waiting for the workloads.
func (r *release) skippedWait() bool {
	action := r.Status.LastAttemptedReleaseAction
	return slices.ContainsFunc(r.node.SkipsWait, func(skipped string) bool { return action == "" || skipped == string(action) })
}

// plainVersion drops the digest that Flux appends to the version of a chart from an OCIRepository.
func plainVersion(version string) string {
	if plain, build, _ := strings.Cut(version, "+"); len(build) == 12 && isHex(build) {
		return plain
	}
	return version
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

func admits(set graph.VersionSet, version string) bool {
	v, err := graph.ParseVersion(version)
	return err == nil && set.Contains(v)
}
