package rollout

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/waits"
)

func judgeKustomization(c *Snapshot, s *Status, k *live.Kustomization) *Status {
	ready, stalled, lacksCommit := k.Condition(meta.ReadyCondition), k.Condition(meta.StalledCondition), behind(c, k)
	s.ready = k.Ready() && !lacksCommit
	switch from := get[*live.Source](c, k.From); {
	case k.Suspended:
		return s.end(Suspended, "is suspended", "")
	case stalled.Status == metav1.ConditionTrue:
		return s.stall(stalled)
	case ready.Reason == meta.DependencyNotReadyReason && cycleThrough(c, k, waitsForReady) != nil:
		return judgeInCycle(c, s, k)
	case (lacksCommit || c.Commit == "") && cycleBeside(c, k) != "":
		return judgeBesideCycle(c, s, k)
	case s.ready:
		return s.end(RolledOut, "has applied "+live.Short(k.Status.LastAppliedRevision), "")
	case from != nil && lacksCommit && !offersCommit(c, from):
		return s.wait(waitsFor(withoutCommit(c, from)))
	}

	var causes []live.Entry
	switch {
	case ready.Reason == meta.DependencyNotReadyReason:
		causes = k.Entries
	case ready.Reason == meta.ArtifactFailedReason:
		causes = []live.Entry{{On: k.From}}
	case !lacksCommit && (k.Condition(meta.HealthyCondition).Status == metav1.ConditionUnknown || ready.Reason == meta.HealthCheckFailedReason):
		causes = lists.Map(k.Checked(), func(ref graph.Ref) live.Entry { return live.Entry{On: ref} })
	}
	var waits []Wait
	for _, e := range causes {
		if on := obstacle(c, k.Name, e, c.status(e.On)); on != nil {
			waits = append(waits, waitsFor(absentForGood(c, on, k.Ref())))
		}
	}
	switch {
	case len(waits) > 0:
		return s.wait(waits...)
	case lacksCommit && !triedCommit(c, k):
		return s.in(Pending, "has not yet applied commit "+live.Short(c.Commit), k.Failure(meta.ReadyCondition))
	case k.Refused():
		s.Fix = "correct in Git what the webhook names"
		return s.in(Retrying, "is refused by a webhook", ready.Message).blockedIf(lacksCommit && !mayPassRetry(c, k))
	case ready.Status == metav1.ConditionFalse:
		return s.in(Retrying, "is failing, and Flux keeps trying", ready.Message)
	}
	return s.in(Pending, "is being applied", k.Condition(meta.ReconcilingCondition).Message)
}

// mayPassRetry reports whether the cluster may change, or has changed, since k was refused. A denial can rest on any other object.
func mayPassRetry(c *Snapshot, k *live.Kustomization) bool {
	return moreToCome(c, k.Ref()) || slices.ContainsFunc(kustomizations(c), func(other *live.Kustomization) bool {
		return other.ID != k.ID && !other.Remote && !behind(c, other) && other.ChangedSince(k)
	})
}

// moreToCome reports whether the commit may still create objects, other than through held or what waits for held.
func moreToCome(c *Snapshot, held graph.Ref) bool {
	all := kustomizations(c)
	return c.Commit == "" || len(all) == 0 ||
		slices.ContainsFunc(all, func(k *live.Kustomization) bool {
			canApply := !k.Suspended && !k.Remote && k.Ref() != held && (!k.Refused() || !triedCommit(c, k))
			// A path from k to held shows as a cycle through an edge from held to k.
			return canApply && behind(c, k) && waits.KustomizationCycle(kustomizationGraph(c), held.ID, []graph.ID{k.ID}, waitsForReady) == nil
		}) ||
		slices.ContainsFunc(everywhere[*live.ResourceSet](c, graph.KindResourceSet), func(set *live.ResourceSet) bool {
			return !set.Suspended && !set.Ready() && set.Condition(meta.StalledCondition).Status == ""
		}) ||
		// A chart can contain them.
		slices.ContainsFunc(releases(c), func(r *live.Release) bool {
			return r.Action() != "" || r.Condition(meta.ReadyCondition).Status == "" && !r.Suspended
		})
}
