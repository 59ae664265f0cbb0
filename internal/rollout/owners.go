package rollout

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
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

// setOf returns the ResourceSet that an object's labels name, or nil.
func setOf(c *Snapshot, labels map[string]string) *live.ResourceSet {
	if owner, ok := flux.AppliedBy(graph.KindResourceSet, labels); ok {
		return get[*live.ResourceSet](c, owner)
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

// StuckOwner returns the Kustomization or ResourceSet that applies a release, if a change in Git cannot pass it now.
func StuckOwner(c *Snapshot, id graph.ID) *Status {
	r := get[*live.Release](c, releaseRef(id))
	if r == nil {
		return nil
	}
	for _, k := range ownersOf(c, r) {
		if k.Stuck() || cycleBeside(c, k) != "" {
			return c.status(k.Ref())
		}
	}
	if set := setOf(c, r.Labels); set != nil && c.status(set.Ref()).Outcome.Bad() {
		return c.status(set.Ref())
	}
	return nil
}

// withOwner adds what may be keeping a change from a release.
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
