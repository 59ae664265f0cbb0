package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
)

// A write lists a kind that the cache is not following if it has no more than
// maxRefreshed objects. It spends up to maxRefreshTime, or a quarter of its time, on that.
const maxRefreshed, maxRefreshTime = 2000, 2 * time.Second

// Refresh lists the kinds that the cache was not following, where that is
// affordable. Nothing less shows that a release has no dependents. It tries
// once, and Stale tells what it left.
func (v *View) Refresh(ctx context.Context) {
	if len(v.stale) == 0 || v.refreshed || !v.reads.mayList(fair.Tenant(ctx)) {
		return
	}
	v.refreshed = true
	var lists []graph.Ref
	for _, kind := range v.stale {
		if v.state.counts[kind] <= maxRefreshed {
			lists = append(lists, All(kind))
		}
	}
	v.tryLists(ctx, v.Unread(lists)...) // A kind that could not be listed stays stale.
}

// WidestScope returns "" if the releases of all namespaces are few enough to list, and else the one namespace.
func (v *View) WidestScope(namespace string) string {
	if v.state.counts[graph.KindRelease] <= maxRefreshed {
		return ""
	}
	return namespace
}

// RefreshReleases lists the releases of a namespace or, with "", of all, if the tenant can afford that.
func (v *View) RefreshReleases(ctx context.Context, namespace string) {
	if v.reads.mayList(fair.Tenant(ctx)) {
		v.tryLists(ctx, In(graph.KindRelease, namespace))
	}
}

func (v *View) tryLists(ctx context.Context, lists ...graph.Ref) {
	limit := maxRefreshTime
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/4)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = v.read(ctx, lists)
}

// Stale returns a warning for the user if the view holds a kind that the cache
// was not following and that has not been listed live, and "" otherwise.
func (v *View) Stale() string {
	if len(v.stale) == 0 {
		return ""
	}
	kinds := make([]string, len(v.stale))
	for i, kind := range v.stale {
		kinds[i] = string(kind)
	}
	slices.Sort(kinds)
	return fmt.Sprintf("helmlatch's view of the cluster is stale, so it may have missed a fault: its watch is broken for %s",
		strings.Join(kinds, ", "))
}
