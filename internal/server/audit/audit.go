// Package audit runs the rules over what a cluster holds, and reports where
// people look: in Events, metrics and the policies' status.
//
// Admission cannot see a fault that was stored before it or past it, nor a
// floating range that moves with no write.
package audit

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/kubernetes"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// settle lets the writes of one commit land, so that its half-way states get no Events.
	settle = time.Second
	// After an audit comes a pause this many times as long, which bounds its share of a core.
	restFactor = 20
	// maxRest keeps an audit that was starved of CPU from putting off the next.
	maxRest = 30 * time.Second
)

// Auditor audits a cache while its replica is the elected one. It has to run, and is a Prometheus collector.
type Auditor struct {
	Cache     *cluster.Cache
	Client    *cluster.Client
	Clientset kubernetes.Interface
	// Namespace holds the lease.
	Namespace string
	// Interval is the longest time between two audits. Exemptions expire with no write.
	Interval time.Duration
	// Elected, if set, runs beside the audit, with a context that ends with the term.
	Elected func(context.Context)
	Log     logr.Logger

	// metrics is nil unless this replica is auditing.
	metrics atomic.Pointer[prometheus.Registry]
	// orphans is lead's.
	orphans orphans
}

// lead audits until ctx ends.
func (a *Auditor) lead(ctx context.Context) {
	defer a.metrics.Store(nil)
	a.orphans = nil
	events := &recorder{events: a.Clientset.CoreV1(), client: a.Client}
	for pause := time.Duration(0); sleep(ctx, pause); {
		select {
		case <-a.Cache.Changed(): // This audit covers it.
		default:
		}
		var computed time.Duration
		var err error
		if a.Cache.Current() { // Otherwise it may be half way through a list.
			computed, err = a.audit(ctx, events)
		}
		pause = max(settle, min(restFactor*computed, maxRest))
		switch {
		case errors.Is(err, errBacklog):
		case err != nil && ctx.Err() == nil:
			a.Log.Error(err, "the audit is incomplete, and will be repeated")
			pause = max(pause, 5*settle)
		default:
			select {
			case <-ctx.Done():
			case <-a.Cache.Changed():
			case <-time.After(a.Interval):
			}
		}
	}
}

// audit also returns the time that it spent on the rules.
func (a *Auditor) audit(ctx context.Context, events *recorder) (computed time.Duration, err error) {
	defer func() {
		if cause := recover(); cause != nil { // Admission must outlive it.
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	started := time.Now()
	state := a.Cache.Snapshot()
	findings := a.orphans.carryOver(state, findingsIn(state, started))
	a.metrics.Store(metricsOf(state, findings, started))
	computed = time.Since(started)

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	statusErr := a.writeStatuses(ctx, state, findings)
	eventsErr := events.record(ctx, state, findings)
	if statusErr != nil && errors.Is(eventsErr, errBacklog) {
		return computed, statusErr
	}
	return computed, errors.Join(statusErr, eventsErr)
}

func findingsIn(state *cluster.State, now time.Time) []policy.Finding {
	in := state.Input(now)
	in.Graph, in.Inventory = state.Whole()
	// Whoever may read a namespace's Events may have no right to read any other namespace.
	in.MayRead = func(graph.Kind, string) bool { return false }
	return policy.Check(in)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
