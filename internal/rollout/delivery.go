package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// undelivered returns what has yet to carry the commit to a release, or to its chartRef.
func undelivered(c *Snapshot, s *Status, r *live.Release) []Wait {
	if c.Commit == "" {
		return nil
	}
	waits := aboveObject(c, s, r.Labels)
	if source := get[*live.Source](c, r.Chart); source != nil && r.HasChartRef {
		for _, w := range above(c, source.Labels) {
			if !slices.Contains(waits, w) {
				waits = append(waits, w)
			}
		}
	}
	if _, outOfRetries := r.Stalled(); outOfRetries {
		// A ResourceSet that checks the health of its objects fails with them, and does not say that it has applied them.
		return slices.DeleteFunc(waits, func(w Wait) bool { return w.On.Kind == graph.KindResourceSet && w.On.Phase == Retrying })
	}
	return waits
}

// aboveObject returns what has yet to carry the commit to the object of s, which has these labels.
func aboveObject(c *Snapshot, s *Status, labels map[string]string) []Wait {
	if parent, ok := flux.AppliedBy(graph.KindRelease, labels); ok {
		// Until its Helm action is over, the parent may not have written this object. If the action
		// fails, the fault may be this object's own.
		if status := c.status(parent); status.Outcome == "" && status.Phase != Retrying && status.Phase != Verifying {
			return []Wait{waitsFor(status)}
		}
		return nil
	}
	owner, ok := flux.AppliedBy(graph.KindKustomization, labels)
	if !ok {
		owner, ok = flux.AppliedBy(graph.KindResourceSet, labels)
	}
	if !ok {
		return kustomizationsBehind(c, s)
	}
	o, err := c.reader.Get(owner)
	switch k, _ := o.(*live.Kustomization); {
	case err != nil:
		cannotSeeCommit(c, s, owner.String(), err)
	case o == nil:
		return []Wait{waitsFor(c.status(owner))}
	case k == nil:
	case hidesCommit(c, k):
		s.note("%s does not show which commit it was made from, so commit %s was not waited for", k.From, live.Short(c.Commit))
	case !mayReadCommit(c, k):
		s.note("%s applies it from another repository than that of commit %s", owner, live.Short(c.Commit))
	}
	return above(c, labels)
}

// above returns the Kustomization or ResourceSet that labels name, and those that apply it in turn, if they lack the commit.
func above(c *Snapshot, labels map[string]string) (waits []Wait) {
	set := setOf(c, labels)
	var seen []*live.Kustomization
	for k := ownerOf(c, labels); k != nil && !slices.Contains(seen, k); {
		if seen = append(seen, k); behind(c, k) {
			waits = append(waits, waitsFor(c.status(k.Ref())))
		}
		// The commit can change a Kustomization's patches and variables through what applies it.
		if parent := setOf(c, k.Labels); parent != nil && setReadsCommit(c, parent) {
			set = parent
		}
		if k = ownerOf(c, k.Labels); k != nil && (k.From != seen[0].From || k.Suspended) {
			break
		}
	}
	if set != nil && !c.status(set.Ref()).ready {
		waits = append(waits, waitsFor(c.status(set.Ref())))
	}
	return waits
}

func setReadsCommit(c *Snapshot, set *live.ResourceSet) bool {
	k := ownerOf(c, set.Labels)
	return k != nil && mayReadCommit(c, k)
}

// judgeResourceSet calls a set ready once it has applied its current spec. Its status names no commit.
func judgeResourceSet(c *Snapshot, s *Status, set *live.ResourceSet) *Status {
	if c.Commit != "" {
		if waits := aboveObject(c, s, set.Labels); len(waits) > 0 {
			return s.wait(waits...)
		}
	}
	ready, stalled := set.Condition(meta.ReadyCondition), set.Condition(meta.StalledCondition)
	switch s.ready = set.Ready(); {
	case set.Suspended:
		return s.end(Suspended, "is suspended", "")
	case s.ready:
		return s.end(RolledOut, "is ready", "")
	case stalled.Status == metav1.ConditionTrue:
		s.Fix = "correct its templates or inputs"
		return s.stall(stalled)
	case ready.Reason == meta.DependencyNotReadyReason:
		return s.in(Waiting, "waits for its dependencies", ready.Message)
	case ready.Status == metav1.ConditionFalse:
		return s.in(Retrying, "is failing, and Flux keeps trying", ready.Message)
	}
	return s.in(Pending, "has not yet applied its latest change", "")
}

// cannotSeeCommit fails the judgement, unless manifests tell what the releases must come to be.
func cannotSeeCommit(c *Snapshot, s *Status, what string, err error) {
	c.readable(err)
	if c.FromManifests() {
		s.note("cannot read %s, so it is compared with the manifests, and commit %s was not waited for", what, live.Short(c.Commit))
		return
	}
	c.err = cmp.Or(c.err, fmt.Errorf("looking for commit %s: %w\nask for the right to read what applies the release, or add --from", live.Short(c.Commit), err))
}

// kustomizationsBehind returns those that read the commit's repository and lack it. Any of them may apply the object of s.
func kustomizationsBehind(c *Snapshot, s *Status) (waits []Wait) {
	all := kustomizations(c)
	if len(all) == 0 {
		cannotSeeCommit(c, s, "any Kustomization", fmt.Errorf("%w any Kustomization", mirror.ErrUnreadable))
	}
	for _, k := range all {
		if behind(c, k) && !k.Suspended && !k.Remote {
			waits = append(waits, waitsFor(c.status(k.Ref())))
		}
	}
	return waits
}

// Behind returns the Kustomizations and ResourceSets that may yet add releases of the commit.
func Behind(c *Snapshot) []Wait { return appliersBehind(c, &Status{}) }

func appliersBehind(c *Snapshot, s *Status) []Wait {
	waits := kustomizationsBehind(c, s)
	for _, set := range everywhere[*live.ResourceSet](c, graph.KindResourceSet) {
		if !set.Suspended && setReadsCommit(c, set) {
			// One that is retrying may only be waiting for a release that has failed.
			if status := c.status(set.Ref()); !status.ready && status.Phase != Retrying && len(status.Waits) == 0 {
				waits = append(waits, waitsFor(status))
			}
		}
	}
	return waits
}

// NotInCommit judges a release that is missing, and that the commit should create.
func NotInCommit(c *Snapshot, missing *Status) *Status {
	s := &Status{Ref: missing.Ref}
	switch waits := appliersBehind(c, s); {
	case len(waits) > 0:
		return s.wait(waits...)
	case len(s.Notes) > 0: // The commit cannot be seen.
		missing.Notes = s.Notes
		return missing
	}
	return s.end(Failed, "is not in commit "+live.Short(c.Commit)+suggestion(c, s.ID), "")
}
