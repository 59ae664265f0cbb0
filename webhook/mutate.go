package webhook

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
)

// schemaLife is how long an upgrade of Flux may go unnoticed.
const schemaLife = 10 * time.Second

// mutator stamps releases with their gates and their digest.
type mutator struct {
	options *Options
	client  *cluster.Client
	log     logr.Logger

	mu          sync.Mutex
	noReadyExpr bool
	schemaRead  time.Time
}

func (m *mutator) mutate(ctx context.Context, req *request) (answer, error) {
	writes := req.Operation == admissionv1.Create || req.Operation == admissionv1.Update
	if m.options.AuditOnly || req.kind() != graph.KindRelease || !writes {
		return answer{}, nil
	}
	if req.Operation == admissionv1.Create {
		req.OldObject = nil
	}
	result, err := stamp.Patch(req.Object, req.OldObject, stamp.Options{Namespace: req.Namespace, NoReadyExpr: m.lacksReadyExpr(ctx)})
	a := answer{warnings: result.Warnings}
	if err == nil && len(result.Operations) > 0 {
		a.patch, err = result.JSON()
	}
	return a, err
}

// lacksReadyExpr keeps its last answer while the schema cannot be read. Before
// the first it assumes a current Flux, since to drop a gate is the greater harm.
func (m *mutator) lacksReadyExpr(ctx context.Context) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.schemaRead) < schemaLife {
		return m.noReadyExpr
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if has, err := m.client.HasReadyExpr(ctx); err != nil {
		m.log.Error(err, "cannot tell whether Flux has readyExpr", "assumed", !m.noReadyExpr)
	} else {
		m.noReadyExpr = !has
	}
	m.schemaRead = time.Now()
	return m.noReadyExpr
}
