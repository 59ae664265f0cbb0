package watch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Flux retries all that is told apart here, but only a new commit or a person can end it.

const denialMark = " denied the request: "

// refused reports whether a webhook has refused one of the objects that k applies. A refused prune is retried until it is in order.
func (k kustomization) refused() bool {
	message := k.failure()
	return k.stuck() && strings.Contains(message, denialMark) && !strings.Contains(message, "; retry") && !strings.Contains(message, "so retry")
}

// mostMentions bounds the objects that are looked up for one denial.
const mostMentions = 64

var mention = regexp.MustCompile(`[a-z0-9-]+/[a-z0-9.-]*[a-z0-9]`)

// mayPassRetry reports whether another Kustomization may change, or has since changed, an object that k's denial rests on.
func (j *Judge) mayPassRetry(k kustomization) bool {
	_, denial, _ := strings.Cut(k.failure(), denialMark)
	if strings.Contains(denial, "does not exist") && j.mayStillApply(k.Ref()) {
		return true
	}
	for _, id := range mention.FindAllString(denial, mostMentions) {
		namespace, name, _ := strings.Cut(id, "/")
		var owners []graph.Ref
		if r, ok := get[*release](j, ref(graph.KindRelease, namespace, name)); ok {
			owners = j.owners(r)
		}
		if other, ok := get[kustomization](j, ref(graph.KindKustomization, namespace, name)); ok {
			owners = append(owners, other.parents()...)
		}
		for _, owner := range owners {
			other, ok := get[kustomization](j, owner)
			if ok && owner != k.Ref() && (j.isToCome(other, k.Ref()) || !j.behind(other) && other.appliedSince(k.lastTried())) {
				return true
			}
		}
	}
	return false
}

func (k kustomization) parents() []graph.Ref {
	if parent, ok := flux.AppliedBy(graph.KindKustomization, k.Labels); ok {
		return []graph.Ref{parent}
	}
	return nil
}

func (k kustomization) lastTried() time.Time {
	if len(k.Status.History) > 0 {
		return k.Status.History[0].LastReconciled.Time
	}
	return k.condition(meta.ReadyCondition).LastTransitionTime.Time
}

// appliedSince is true of one that is checking health, since its history is written only afterwards.
func (k kustomization) appliedSince(t time.Time) bool {
	return k.checking() || len(k.Status.History) > 0 && !k.Status.History[0].FirstReconciled.Time.Before(t)
}

func (k kustomization) checking() bool {
	return strings.HasPrefix(k.condition(meta.ReconcilingCondition).Message, "Running health checks")
}

// isToCome reports whether k has yet to apply the commit, and can do so while held does not.
func (j *Judge) isToCome(k kustomization, held graph.Ref) bool {
	if !j.behind(k) || k.Spec.Suspend || k.Spec.KubeConfig != nil || k.Ref() == held || k.refused() && j.attempted(k) {
		return false
	}
	// A path from k to held shows as a cycle through an edge from held to k.
	return j.graph().KustomizationCycle(held.ID, []graph.ID{k.node.ID}, waitsForReady) == nil
}

// mayStillApply reports whether the commit may yet bring an object, although held waits for it.
func (j *Judge) mayStillApply(held graph.Ref) bool {
	all := j.kustomizations()
	if j.revision == "" || len(all) == 0 || slices.ContainsFunc(all, func(k kustomization) bool { return j.isToCome(k, held) }) {
		return true
	}
	// A chart can contain it.
	return slices.ContainsFunc(j.releases(), func(r *release) bool {
		return r.action() != "" || r.condition(meta.ReadyCondition).Status == "" && !r.Spec.Suspend
	})
}

// absentForGood ends the status of an object that held waits for, if it is missing and the commit is applied.
func (j *Judge) absentForGood(s *Status, held graph.Ref) *Status {
	if s.Phase != Missing || j.mayStillApply(held) {
		return s
	}
	ended := *s
	ended.Waits, ended.Outcome = nil, Blocked
	return &ended
}

func waitsForReady(_ *graph.Kustomization, d graph.Edge) bool { return d.WaitsForReady() }

// graph returns the Kustomizations that can be read.
func (j *Judge) graph() *graph.Graph {
	if j.waits == nil {
		j.waits = graph.New()
		for _, k := range j.kustomizations() {
			j.waits.Put(k.node)
		}
	}
	return j.waits
}

// cycleOf returns a dependsOn cycle through k among the Kustomizations that within accepts, as text, or "".
func (j *Judge) cycleOf(k kustomization, within func(*graph.Kustomization) bool) (members []graph.ID, text string) {
	members = j.graph().KustomizationCycle(k.node.ID, graph.AddedWaits(nil, k.node.Dependencies), func(from *graph.Kustomization, d graph.Edge) bool {
		return within(from) && d.WaitsForReady()
	})
	for _, id := range members {
		text += id.String() + " -> "
	}
	return members, text + k.node.ID.String()
}

const cycleFix = "remove one dependency of the cycle"

// inCycle judges a Kustomization that is in a dependsOn cycle, and returns false for any other.
func (j *Judge) inCycle(s *Status, k kustomization) bool {
	members, text := j.cycleOf(k, func(*graph.Kustomization) bool { return true })
	if members == nil {
		return false
	}
	s.end(Blocked, "is in a dependency cycle", text).Fix = cycleFix
	for _, id := range members {
		member, _ := get[kustomization](j, ref(graph.KindKustomization, id.Namespace, id.Name))
		if member.node == nil {
			continue
		}
		for _, parent := range member.parents() {
			if p, ok := get[kustomization](j, parent); ok && j.behind(p) && !slices.Contains(members, parent.ID) { // The commit may be the repair.
				s.Outcome, s.Phase = "", Waiting
			}
		}
	}
	return true
}

// cycleBeside returns a cycle that keeps k from hearing of its source's new revision, or "".
// kustomize-controller sorts the users of a source before it wakes any, and gives up on a cycle.
func (j *Judge) cycleBeside(k kustomization) string {
	from, ok := get[*source](j, k.source())
	if !ok || k.Spec.Suspend || from.Status.Artifact.Revision == k.Status.LastAttemptedRevision || k.Status.LastAttemptedRevision == "" {
		return ""
	}
	if text, known := j.cycles[k.source()]; known {
		return text
	}
	j.cycles[k.source()] = ""
	sameSource := func(other *graph.Kustomization) bool { return other.Source() == k.source() }
	for _, other := range j.kustomizations() {
		if other.source() != k.source() {
			continue
		}
		if members, text := j.cycleOf(other, sameSource); members != nil {
			j.cycles[k.source()] = text
			break
		}
	}
	return j.cycles[k.source()]
}

// besideCycle judges a bystander, which goes on at its interval.
func (j *Judge) besideCycle(s *Status, k kustomization, cycle string) *Status {
	s.in(Waiting, fmt.Sprintf("sees new commits only every %s, since Kustomizations of its source form a cycle", k.Spec.Interval.Duration), cycle)
	s.Fix = fmt.Sprintf("%s, and then run: flux reconcile kustomization %s -n %s", cycleFix, k.Name, k.Namespace)
	if k.Spec.Interval.Duration > j.patience {
		s.Outcome, s.Phase = Blocked, Phase(Blocked)
	}
	return s
}
