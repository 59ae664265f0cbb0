package webhook

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmlatch/helmlatch/internal/cluster"
)

// schemaInterval is how long an upgrade of Flux may go unnoticed.
const schemaInterval, schemaTimeout = 10 * time.Second, 3 * time.Second

// schemaProbe finds out in the background whether the cluster's HelmRelease has
// readyExpr. It keeps its last answer while the schema cannot be read. With none,
// it assumes a current Flux, since to drop a gate is the greater harm.
type schemaProbe struct {
	client *cluster.Client
	log    logr.Logger
	// tried is closed after the first attempt.
	tried chan struct{}
	lacks atomic.Bool
}

func newSchemaProbe(client *cluster.Client, log logr.Logger) *schemaProbe {
	return &schemaProbe{client: client, log: log, tried: make(chan struct{})}
}

func (p *schemaProbe) run(ctx context.Context) {
	failing, tried := false, sync.OnceFunc(func() { close(p.tried) })
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		defer tried()
		ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
		defer cancel()
		has, err := p.client.HasReadyExpr(ctx)
		if err == nil {
			p.lacks.Store(!has)
		} else if !failing {
			p.log.Error(err, "cannot tell whether Flux has readyExpr", "assumed", !p.lacks.Load())
		}
		failing = err != nil
	}, schemaInterval)
}

// lacksReadyExpr waits only for the first attempt, just after a replica has started.
func (p *schemaProbe) lacksReadyExpr(ctx context.Context) bool {
	select {
	case <-p.tried:
	case <-ctx.Done():
	}
	return p.lacks.Load()
}
