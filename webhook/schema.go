package webhook

import (
	"context"
	"time"
)

// schemaInterval is how long an upgrade of Flux may go unnoticed.
const schemaInterval, schemaTimeout = 10 * time.Second, 3 * time.Second

// probeSchema finds out whether the cluster's HelmRelease has readyExpr. The last answer stands while
// the schema cannot be read. Before the first, a current Flux is assumed, since to drop a gate is the greater harm.
func (s *server) probeSchema(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	has, err := s.client.HasReadyExpr(ctx)
	if failedBefore := s.schemaUnreadable.Swap(err != nil); err == nil {
		s.noReadyExpr.Store(!has)
	} else if !failedBefore {
		s.options.Log.WithName("schema").Error(err, "cannot tell whether Flux has readyExpr", "assumed", !s.noReadyExpr.Load())
	}
}
