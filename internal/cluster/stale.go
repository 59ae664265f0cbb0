package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// A write lists a kind that the cache is not following if it has no more than
// maxRefreshed objects. It spends up to maxRefreshTime, or a quarter of its time, on that.
const maxRefreshed, maxRefreshTime = 2000, 2 * time.Second

// Refresh lists the kinds that the cache was not following, where that is
// affordable. Nothing less shows that a release has no dependents. It tries
// once, and Stale tells what it left.
func (v *View) Refresh(ctx context.Context) {
	stale := v.state.stale()
	if len(stale) == 0 || v.refreshed || !v.reads.mayList(fair.Tenant(ctx)) {
		return
	}
	v.refreshed = true
	var scopes []graph.Ref
	for _, kind := range stale {
		if v.state.counts[kind] <= maxRefreshed {
			scopes = append(scopes, All(kind))
		}
	}
	v.tryLists(ctx, v.Unread(scopes)...) // A kind that could not be listed stays stale.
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

func (v *View) tryLists(ctx context.Context, scopes ...graph.Ref) {
	ctx, cancel := WithPartOfTime(ctx, maxRefreshTime)
	defer cancel()
	_ = v.read(ctx, scopes)
}

// WithPartOfTime returns a context for a step that a write can do without. It ends after limit,
// or after a quarter of the time that the write has left.
func WithPartOfTime(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/4)
	}
	return context.WithTimeout(ctx, limit)
}

// Stale returns a warning for the user if the view holds a kind that the cache
// was not following and that has not been listed live, and "" otherwise.
func (v *View) Stale() string {
	kinds := lists.Map(v.state.stale(), func(kind graph.Kind) string { return string(kind) })
	if len(kinds) == 0 {
		return ""
	}
	slices.Sort(kinds)
	return "helmlatch's view of the cluster is stale, so it may have missed a fault: its watch is broken for " + strings.Join(kinds, ", ")
}
