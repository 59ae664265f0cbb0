package webhook

import (
	"context"

	"github.com/helmlatch/helmlatch/graph"
)

// readBeforeUninstall reads live what Flux may have written a moment ago, if the write can destroy data.
// A cache that is behind would let it pass, and no audit brings data back. If a read fails, the cache answers.
func (w *write) readBeforeUninstall(ctx context.Context) {
	if source, ok := w.change.New.(*graph.Source); ok {
		// Flux applies a release, and then the source that it has come to name. helm-controller's own HelmCharts have no such users.
		if w.change.Old == nil && source.Kind != graph.KindHelmRepository && !w.req.dryRun() && w.req.fieldManager() != "helm-controller" {
			w.view.RefreshReleases(ctx, source.Namespace)
		}
		return
	}
	stored, _ := w.change.Old.(*graph.Release)
	if stored == nil || stored.Installed == nil || len(stored.Installed.Holds) == 0 {
		return
	}
	switch written, _ := w.change.New.(*graph.Release); {
	case written == nil && !stored.Suspended: // Flux creates a renamed release, and then prunes the old one.
		w.view.RefreshReleases(ctx, w.view.WidestScope(stored.Namespace))
	case written != nil && written.ChartRef != nil && (stored.ChartRef == nil || *stored.ChartRef != *written.ChartRef):
		_ = w.view.Read(ctx, []graph.Ref{*written.ChartRef})
	}
}
