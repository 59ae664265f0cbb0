package watch

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

func (j *Judge) kustomization(s *Status, k kustomization) *Status {
	ready, stalled := k.condition(meta.ReadyCondition), k.condition(meta.StalledCondition)
	behind := j.behind(k)
	s.ready = apimeta.IsStatusConditionTrue(k.Status.Conditions, meta.ReadyCondition) && k.Status.ObservedGeneration == k.Generation && !behind
	switch {
	case k.Spec.Suspend:
		return s.end(Suspended, "is suspended", "")
	case stalled.Status == metav1.ConditionTrue:
		return s.end(Failed, stallReason(stalled), stalled.Message)
	case ready.Reason == meta.DependencyNotReadyReason && j.inCycle(s, k):
		return s
	case (behind || j.revision == "") && j.cycleBeside(k) != "":
		return j.besideCycle(s, k, j.cycleBeside(k))
	case s.ready:
		return s.end(RolledOut, "has applied "+ShortDigest(k.Status.LastAppliedRevision), "")
	}

	if from, ok := get[*source](j, k.source()); ok && behind && !j.offersCommit(from) {
		return s.wait(waitsFor(j.withoutCommit(from)))
	}
	var causes []graph.Ref
	switch healthy := k.condition(meta.HealthyCondition); {
	case ready.Reason == meta.DependencyNotReadyReason:
		for _, d := range k.node.Dependencies {
			causes = append(causes, d.Ref)
		}
	case ready.Reason == meta.ArtifactFailedReason:
		causes = append(causes, k.source())
	case !behind && (healthy.Status == metav1.ConditionUnknown || ready.Reason == meta.HealthCheckFailedReason):
		causes = k.healthChecks()
	}
	var waits []Wait
	for _, cause := range causes {
		if on := j.status(cause); !on.ready {
			waits = append(waits, waitsFor(j.absentForGood(on, k.Ref())))
		}
	}
	switch {
	case len(waits) > 0:
		return s.wait(waits...)
	case behind && !j.attempted(k):
		return s.in(Pending, "has not yet applied commit "+ShortDigest(j.revision), k.failure())
	case k.refused():
		s.in(Retrying, "is refused by a webhook", ready.Message).Fix = "correct in Git what the webhook names"
		if behind && !j.mayPassRetry(k) {
			s.Outcome, s.Phase = Blocked, Phase(Blocked)
		}
		return s
	case ready.Status == metav1.ConditionFalse:
		return s.in(Retrying, "is failing, and Flux keeps trying", ready.Message)
	}
	return s.in(Pending, "is being applied", k.condition(meta.ReconcilingCondition).Message)
}

func (k kustomization) failure() string {
	if ready := k.condition(meta.ReadyCondition); ready.Status == metav1.ConditionFalse {
		return ready.Message
	}
	return ""
}

// healthChecks returns the releases and Kustomizations that k must see Ready.
func (k kustomization) healthChecks() []graph.Ref {
	refs := k.node.Referenced(graph.HealthCheck)
	if k.node.Wait {
		refs = k.node.Applies
	}
	return slices.DeleteFunc(slices.Clone(refs), func(r graph.Ref) bool {
		return r == k.Ref() || r.Kind != graph.KindRelease && r.Kind != graph.KindKustomization
	})
}

// owners returns the Kustomizations that apply a release and its chartRef, in that order, each once.
func (j *Judge) owners(r *release) []graph.Ref {
	var owners []graph.Ref
	if owner, ok := flux.AppliedBy(graph.KindKustomization, r.Labels); ok {
		owners = append(owners, owner)
	}
	if from, ok := r.source(); ok && r.HasChartRef() {
		if o, ok := get[*source](j, from); ok {
			if owner, ok := flux.AppliedBy(graph.KindKustomization, o.Labels); ok {
				owners = append(owners, owner)
			}
		}
	}
	return slices.Compact(owners)
}

// Owner returns the Kustomization that applies a release, if a change in Git cannot pass it now.
func (j *Judge) Owner(id graph.ID) *Status {
	r, ok := get[*release](j, graph.Ref{Kind: graph.KindRelease, ID: id})
	if !ok {
		return nil
	}
	for _, owner := range j.owners(r) {
		if k, ok := get[kustomization](j, owner); ok && (k.stuck() || j.cycleBeside(k) != "") {
			return j.status(owner)
		}
	}
	return nil
}

// withOwner adds the Kustomization that may be keeping a change from a release.
func (j *Judge) withOwner(s *Status, r *release) *Status {
	if owner := j.Owner(r.node.ID); owner != nil {
		s.Waits = []Wait{{Verb: "is applied by", On: owner}}
	}
	return s
}

// stuck reports whether k stops short of applying its objects. Its health checks come after that.
func (k kustomization) stuck() bool {
	reason := k.condition(meta.ReadyCondition).Reason
	return k.Spec.Suspend || k.failure() != "" && reason != meta.HealthCheckFailedReason && reason != meta.PruneFailedReason
}

// lagging returns the Kustomizations from which a missing release may yet come, the likeliest first.
func (j *Judge) lagging(id graph.ID) []Wait {
	var refusing, others []Wait
	for _, k := range j.kustomizations() {
		switch {
		case k.Spec.KubeConfig != nil:
		case k.stuck() && k.names(id):
			return []Wait{{Verb: "is to come from", On: j.status(k.Ref())}}
		case k.refused():
			refusing = append(refusing, Wait{Verb: "may be yet to come from", On: j.status(k.Ref())})
		case k.stuck() || j.behind(k):
			others = append(others, Wait{Verb: "may be yet to come from", On: j.status(k.Ref())})
		}
	}
	return append(refusing, others...)
}
