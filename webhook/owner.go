package webhook

import (
	"context"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// managedElsewhere reports whether a release was applied by the Flux of another
// cluster: its labels name an owner, and no such owner here has applied it. That
// Flux prunes as the user of its kubeConfig, who need not be a service account.
func managedElsewhere(ctx context.Context, view *cluster.View, release *flux.Object) bool {
	var owners []graph.Ref
	for _, kind := range []graph.Kind{graph.KindKustomization, graph.KindRelease} { // A ResourceSet has no kubeConfig.
		if owner, ok := flux.AppliedBy(kind, release.Labels); ok {
			owners = append(owners, owner)
		}
	}
	// The cache may lack a new owner or inventory. If the read fails, Get answers from the cache.
	_ = view.Read(ctx, owners)
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(ref graph.Ref) bool {
		owner := view.Get(ref)
		// On a hub, a release can have the same name as the one that its chart creates here.
		return owner != nil && ref != release.Ref && owner.MayHaveApplied(release)
	})
}

// appliedBySet reports whether a ResourceSet has a release, whose labels stay when it leaves the set. When a set is
// deleted, the Flux Operator tries each deletion once. The cache may not show that yet, so any set counts.
func appliedBySet(view *cluster.View, release *flux.Object) bool {
	ref, labelled := flux.AppliedBy(graph.KindResourceSet, release.Labels)
	if !labelled {
		return false
	}
	set := view.Get(ref)
	return set != nil && set.MayHaveApplied(release)
}
