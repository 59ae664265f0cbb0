package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// ownerOf returns the Kustomization that an object's labels name, or nil.
func ownerOf(c *Snapshot, labels map[string]string) *live.Kustomization {
	if owner, ok := flux.AppliedBy(graph.KindKustomization, labels); ok {
		return get[*live.Kustomization](c, owner)
	}
	return nil
}

// ownersOf returns the Kustomizations that apply a release and its chartRef, in that order, each once.
func ownersOf(c *Snapshot, r *live.Release) []*live.Kustomization {
	owners := []*live.Kustomization{ownerOf(c, r.Labels)}
	if source := get[*live.Source](c, r.Chart); source != nil && r.HasChartRef {
		owners = append(owners, ownerOf(c, source.Labels))
	}
	return slices.DeleteFunc(slices.Compact(owners), func(k *live.Kustomization) bool { return k == nil })
}

// StuckOwner returns the Kustomization that applies a release, if a change in Git cannot pass it now.
func StuckOwner(c *Snapshot, id graph.ID) *Status {
	if r := get[*live.Release](c, releaseRef(id)); r != nil {
		for _, k := range ownersOf(c, r) {
			if k.Stuck() || cycleBeside(c, k) != "" {
				return c.status(k.Ref())
			}
		}
	}
	return nil
}

// withOwner adds the Kustomization that may be keeping a change from a release.
func withOwner(c *Snapshot, s *Status) *Status {
	if owner := StuckOwner(c, s.ID); owner != nil {
		s.Waits = []Wait{{Verb: "is applied by", On: owner}}
	}
	return s
}

// FailedToCreate reports whether a release may be absent because a Kustomization could not apply it.
// Flux names the first object that fails, and applies none of the others.
func FailedToCreate(c *Snapshot, id graph.ID) bool {
	_, readable := read[*live.Release](c, releaseRef(id))
	return readable && slices.ContainsFunc(kustomizations(c), func(k *live.Kustomization) bool {
		return k.Stuck() && k.FailedOn(releaseRef(id)) || k.Refused()
	})
}

// mayComeFrom returns the Kustomizations from which a missing release may yet come, the likeliest first.
func mayComeFrom(c *Snapshot, release graph.Ref) []Wait {
	var refused, others []Wait
	for _, k := range kustomizations(c) {
		switch {
		case k.Remote:
		case k.Stuck() && k.FailedOn(release):
			return []Wait{{Verb: "is to come from", On: c.status(k.Ref())}}
		case k.Refused():
			refused = append(refused, Wait{Verb: "may be yet to come from", On: c.status(k.Ref())})
		case k.Stuck() || behind(c, k):
			others = append(others, Wait{Verb: "may be yet to come from", On: c.status(k.Ref())})
		}
	}
	return append(refused, others...)
}

// undelivered returns what has yet to carry the commit to a release: the Kustomizations that apply it
// and its source, those that apply them, and a parent release whose chart contains it.
func undelivered(c *Snapshot, s *Status, r *live.Release) (waits []Wait) {
	if c.Commit == "" {
		return nil
	}
	if parent, ok := flux.AppliedBy(graph.KindRelease, r.Labels); ok {
		// Until its Helm action is over, the parent may not have written this release. If the action
		// fails, the fault may be this release's own.
		if status := c.status(parent); status.Outcome == "" && status.Phase != Retrying && status.Phase != Verifying {
			return []Wait{waitsFor(status)}
		}
		return nil
	}
	owner, ok := flux.AppliedBy(graph.KindKustomization, r.Labels)
	if !ok {
		return Behind(c)
	}
	switch k := ownerOf(c, r.Labels); {
	case k == nil:
		if _, err := c.reader.Get(owner); err != nil {
			c.err = cmp.Or(c.err, fmt.Errorf("looking for commit %s: %w", live.Short(c.Commit), err))
		}
		waits = append(waits, waitsFor(c.status(owner)))
	case hidesCommit(c, k):
		s.note("%s does not show which commit it was made from, so commit %s was not waited for", k.From, live.Short(c.Commit))
	case !mayReadCommit(c, k):
		s.note("%s applies it from another repository than that of commit %s", owner, live.Short(c.Commit))
	}
	owners := ownersOf(c, r)
	for i := 0; i < len(owners); i++ {
		k := owners[i]
		if behind(c, k) {
			waits = append(waits, waitsFor(c.status(k.Ref())))
		}
		// The commit can change a Kustomization's patches and variables through its parent.
		if parent := ownerOf(c, k.Labels); parent != nil && parent.From == k.From && !parent.Suspended && !slices.Contains(owners, parent) {
			owners = append(owners, parent)
		}
	}
	return waits
}

// Behind returns the Kustomizations that read the commit's repository and lack it.
func Behind(c *Snapshot) (waits []Wait) {
	all := kustomizations(c)
	if len(all) == 0 {
		c.err = cmp.Or(c.err, fmt.Errorf("looking for commit %s: %w any Kustomization", live.Short(c.Commit), mirror.ErrUnreadable))
	}
	for _, k := range all {
		if behind(c, k) && !k.Suspended && !k.Remote {
			waits = append(waits, waitsFor(c.status(k.Ref())))
		}
	}
	return waits
}

// NotInCommit judges a release that is missing, and that the commit should create.
func NotInCommit(c *Snapshot, id graph.ID) *Status {
	s := &Status{Ref: releaseRef(id)}
	if waits := Behind(c); len(waits) > 0 {
		return s.wait(waits...)
	}
	return s.end(Failed, "is not in commit "+live.Short(c.Commit)+suggestion(c, id), "")
}
