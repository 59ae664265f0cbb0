package webhook

import (
	"context"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/policy"
)

// readBeforeUninstall reads what Flux may have written a moment ago, if data depends on it: no audit
// can bring back what a cache that is behind lets go. If a read fails, the cache answers.
func readBeforeUninstall(ctx context.Context, req *request, view *cluster.View, change policy.Change) {
	if source, ok := change.New.(*graph.Source); ok {
		// Flux applies a release, and then the source that it has come to name. helm-controller's own HelmCharts have no such users.
		if change.Old == nil && source.Kind != graph.KindHelmRepository && !req.dryRun() && req.fieldManager() != "helm-controller" {
			view.RefreshReleases(ctx, source.Namespace)
		}
		return
	}
	stored, _ := change.Old.(*graph.Release)
	if stored == nil || stored.Installed == nil || len(stored.Installed.Holds) == 0 {
		return
	}
	switch written, _ := change.New.(*graph.Release); {
	case written == nil && !stored.Suspended: // Flux creates a renamed release, and then prunes the old one.
		view.RefreshReleases(ctx, view.WidestScope(stored.Namespace))
	case written != nil && written.ChartRef != nil && (stored.ChartRef == nil || *stored.ChartRef != *written.ChartRef):
		_ = view.Read(ctx, []graph.Ref{*written.ChartRef})
	}
}
