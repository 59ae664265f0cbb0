package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// judgeRelease asks its questions in the order in which a change travels, from Git to the pods. A
// status says nothing about a change that has not reached it: an old failure is as stale as an old Ready.
func judgeRelease(c *Snapshot, s *Status, r *live.Release) *Status {
	target, chart := c.targets[s.ID], chartOf(c, r)
	s.ready, s.Running, s.Wanted, s.Notes = r.Ready(), r.Running(), cmp.Or(chart.version, chart.tag.String()), chart.notes
	if target.Manifest != nil {
		s.Notes = append(s.Notes, target.Manifest.Notes...)
	}
	if c.Workloads || r.SkippedWait() {
		s.Workloads = workloadsOf(c, s, r)
	}
	if waits := undelivered(c, s, r); len(waits) > 0 {
		return s.wait(waits...)
	}

	ready := r.Condition(meta.ReadyCondition)
	stalled, outOfRetries := r.Stalled()
	switch missed := target.missedBy(r, chart); {
	case r.Terminating:
		return withUninstallFailure(s.end(Failed, "is being deleted", ""), r)
	case r.Suspended:
		return s.end(Suspended, "is suspended"+suspendedAt(s.Running, chart.declared), "")
	case missed != "":
		s.Wanted = cmp.Or(target.Version.String(), s.Wanted)
		return withOwner(c, s.in(Pending, missed, ""))
	case ready.Reason == helmv2.DependencyNotReadyReason:
		return judgeHeld(c, s, r)
	case stalled.Status == metav1.ConditionTrue && !outOfRetries:
		return s.stall(stalled)
	case ready.Status == "":
		return s.in(Pending, "waits for helm-controller to see its latest change", "")
	case chart.awaited != nil:
		return s.wait(waitsFor(chart.awaited))
	case r.Action() != "":
		s.Waits = nested(c, r)
		return judgeAction(s, r, chart)
	case ready.Status == metav1.ConditionFalse && !slices.Contains(helmFailures, ready.Reason):
		return judgeObstructed(s, ready)
	case !chart.attempted:
		return s.in(Pending, "waits for helm-controller to pick up "+cmp.Or(chart.version, live.Short(chart.digest), "the new chart"), "")
	case r.Requested:
		return s.in(Pending, "waits for helm-controller to finish the run that was requested", "")
	case ready.Status == metav1.ConditionFalse:
		return judgeFailure(s, r)
	// helm-controller stores its conditions a moment before the rest of a status.
	case !s.ready || r.Attempted() != "" && s.Running != "" && r.Attempted() != s.Running:
		return s.in(Pending, "waits for helm-controller to finish with its latest change", "")
	}
	return judgeDeployed(c, s, r, chart)
}

// judgeDeployed judges a release that is Ready at its generation.
func judgeDeployed(c *Snapshot, s *Status, r *live.Release, chart chart) *Status {
	for _, asked := range []graph.Declared{c.targets[s.ID].Version, chart.declared} {
		if asked.Known() && !live.Admits(asked.Set(), s.Running) {
			s.Wanted = asked.String()
			return s.in(Pending, fmt.Sprintf("runs %s, and Flux has not yet moved it to %s", cmp.Or(s.Running, "nothing"), asked), "")
		}
	}
	if reason := unappliedPostRenderers(r); reason != "" {
		return s.failByPostRenderers(withoutPostRenderers, reason)
	}
	s.Wanted = s.Running
	if chart.tag.Known() && !live.Admits(chart.tag.Set(), s.Running) {
		s.note("the tag %s beside its digest is not the chart's version, and Flux ignores it", chart.tag)
	}
	if waits := leftRanges(c, s, r); len(waits) > 0 {
		return s.wait(waits...)
	}
	if waits := unfinished(s.Workloads); len(waits) > 0 && r.SkippedWait() {
		if s.wait(waits...).Outcome == Blocked {
			return s.end(Failed, "", "")
		}
		return s.in(Starting, "", "")
	}
	if r.Condition(meta.ReconcilingCondition).Status == metav1.ConditionTrue {
		return s.in(Verifying, "runs "+s.Running+", and helm-controller is checking it for changes", "")
	}
	return s.end(RolledOut, strings.TrimSuffix("is ready and runs "+s.Running, " and runs "), "")
}

// judgeObstructed explains a release that fails before Helm is run. Flux retries all of these.
func judgeObstructed(s *Status, ready metav1.Condition) *Status {
	switch ready.Reason {
	case "SourceNotReady", helmv2.ArtifactFailedReason:
		return s.in(Waiting, "waits for its chart", ready.Message)
	case "ValuesError":
		return s.in(Retrying, "cannot read its values, and Flux keeps trying", ready.Message)
	}
	return s.in(Retrying, "is not ready, and Flux keeps trying", ready.Message)
}

func judgeAction(s *Status, r *live.Release, chart chart) *Status {
	switch action := r.Action(); {
	case action == "test":
		return s.in(Testing, "is running its Helm tests", "")
	case action == "rollback":
		return s.in(RollingBack, "is being rolled back, since "+lastAttempt(r)+" failed", "")
	case action == "install":
		return s.in(Installing, strings.TrimSuffix("is being installed at "+r.Attempted(), " at "), "")
	case r.Attempted() != s.Running:
		return s.in(Upgrading, strings.TrimSuffix("is being upgraded to "+r.Attempted(), " to "), "")
	case chart.attempted:
		return s.in(Upgrading, "is being upgraded, with the same chart version", "")
	}
	return s.in(Upgrading, "is being upgraded", "")
}

func suspendedAt(running string, declared graph.Declared) string {
	switch {
	case running == "":
		return " and was never installed"
	case declared.Known() && !live.Admits(declared.Set(), running):
		return fmt.Sprintf(" at %s, so its move to %s has not begun", running, declared)
	}
	return " at " + running
}

// nested returns the releases in r's chart that Helm is waiting for.
func nested(c *Snapshot, r *live.Release) (waits []Wait) {
	if action := r.Action(); !c.Nested || r.Waiter == graph.LegacyWaiter || action != "install" && action != "upgrade" || slices.Contains(r.SkipsWait, action) {
		return nil
	}
	for _, child := range releases(c) {
		if parent, _ := flux.AppliedBy(graph.KindRelease, child.Labels); parent != r.Ref() || child.Ready() {
			continue
		}
		on := &Status{Ref: child.Ref(), Fix: "remove that dependency, or set disableWait on the install and upgrade of " + r.ID.String()}
		if child.DependsOn(r.ID) {
			on.in(Waiting, "depends on "+r.Name+" in turn, so neither can become ready", "")
		} else {
			on = c.status(child.Ref())
		}
		waits = append(waits, Wait{Verb: "waits for its nested release", On: on})
	}
	return waits
}
