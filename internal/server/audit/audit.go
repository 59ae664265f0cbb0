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
	"k8s.io/client-go/kubernetes"

	"github.com/helmlatch/helmlatch/internal/cluster"
)

const (
	// settle lets the writes of one commit land, so that its half-way states get no Events.
	settle = time.Second
	// After an audit comes a pause this many times as long, which bounds its share of a core.
	restFactor = 20
	// maxRest keeps an audit that was starved of CPU from putting off the next.
	maxRest = 30 * time.Second
)

// Options configure an Auditor.
type Options struct {
	// Namespace holds the lease.
	Namespace string
	// Interval is the longest time between two audits. Exemptions expire with no write.
	Interval time.Duration
	// Elected, if set, runs beside the audit, with a context that ends with the term.
	Elected func(context.Context)
	Log     logr.Logger
}

// Auditor audits a cache while its replica is the elected one. It is a Prometheus collector.
type Auditor struct {
	Options
	cache     *cluster.Cache
	client    *cluster.Client
	clientset kubernetes.Interface
	// totals is nil unless this replica is auditing.
	totals atomic.Pointer[totals]
	// orphans is lead's.
	orphans orphans
}

// New returns an Auditor, which has to run.
func New(cache *cluster.Cache, client *cluster.Client, clientset kubernetes.Interface, options Options) *Auditor {
	return &Auditor{Options: options, cache: cache, client: client, clientset: clientset}
}

// lead audits until ctx ends.
func (a *Auditor) lead(ctx context.Context) {
	defer a.totals.Store(nil)
	a.orphans = nil
	events := newRecorder(a.clientset.CoreV1(), a.client)
	for pause := time.Duration(0); sleep(ctx, pause); {
		select {
		case <-a.cache.Changed(): // This audit covers it.
		default:
		}
		var computed time.Duration
		var err error
		if a.cache.Current() { // Otherwise it may be half way through a list.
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
			case <-a.cache.Changed():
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
	state := a.cache.Snapshot()
	found := examine(state, started)
	found.findings = a.orphans.carryOver(state, found.findings)
	a.totals.Store(found.totals())
	computed = time.Since(started)

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	statusErr := a.writeStatuses(ctx, state, found.findings)
	eventsErr := events.record(ctx, state, found.notices(state))
	if statusErr != nil && errors.Is(eventsErr, errBacklog) {
		return computed, statusErr
	}
	return computed, errors.Join(statusErr, eventsErr)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
