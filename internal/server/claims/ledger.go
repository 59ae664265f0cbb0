package claims

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"time"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Ledger is one replica's access to the ledger. It is safe for concurrent use.
//
// Patches to one object queue up in the API server, which retries each on a
// conflict. So a replica has one request in flight, and all that waited for it
// share the next, along with the removal of dead claims.
type Ledger struct {
	configMaps typedcorev1.ConfigMapInterface
	cache      Cache
	requests   chan *request
	size       atomic.Int64

	// The rest is Run's. known is the ledger as last seen, doomed the keys that are
	// still to be removed, and waiting the requests that have no answer yet.
	known   map[string]Claim
	seen    time.Time
	doomed  map[string]bool
	waiting []*request
}

// request adds a claim under a key. With no text it removes the key, and with no key it only reads.
type request struct {
	key, text string
	claim     Claim

	done    chan struct{}
	earlier []Claim
	err     error
}

// Cache is what a replica knows of the cluster, by which it tells that claims are dead.
type Cache interface {
	Get(graph.Ref) *flux.Object
	SawDeleted(uid string) bool
}

// NewLedger returns a ledger, which has to run.
func NewLedger(configMaps typedcorev1.ConfigMapInterface, cache Cache) *Ledger {
	return &Ledger{configMaps: configMaps, cache: cache, requests: make(chan *request), doomed: map[string]bool{}}
}

// Size returns the number of claims last seen in the ledger.
func (l *Ledger) Size() int { return int(l.size.Load()) }

// Add records a claim, and returns the unexpired claims that precede it. Even
// after an error the claim may be there, so a refused write withdraws its key.
func (l *Ledger) Add(ctx context.Context, c Claim) (key string, earlier []Claim, err error) {
	c.Time, c.key = time.Now(), rand.Text()
	r := &request{key: c.key, claim: c}
	if r.text, err = c.encode(); err == nil {
		r.claim.size = len(r.key) + len(r.text)
		earlier, err = l.submit(ctx, r)
	}
	if err != nil {
		return r.key, nil, fmt.Errorf("writing to the ledger %s: %w", ledgerName, err)
	}
	return r.key, earlier, nil
}

// Withdraw removes a claim. If ctx ends first, that is still tried.
func (l *Ledger) Withdraw(ctx context.Context, key string) {
	withdrawn := make(chan struct{})
	go func() {
		defer close(withdrawn)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lifetime)
		defer cancel()
		_, _ = l.submit(ctx, &request{key: key}) // Run tries again, and the claim expires in any case.
	}()
	select {
	case <-withdrawn:
	case <-ctx.Done():
	}
}

// Read returns the unexpired claims, and adds none. The result is shared, and must not be changed.
func (l *Ledger) Read(ctx context.Context) ([]Claim, error) {
	found, err := l.submit(ctx, &request{})
	if err != nil {
		return nil, fmt.Errorf("reading the ledger %s: %w", ledgerName, err)
	}
	return found, nil
}

// Forget withdraws the claim to create an object that is now being deleted,
// which no read might ever see stored.
func (l *Ledger) Forget(ctx context.Context, deleted *flux.Object) error {
	found, err := l.Read(ctx)
	for _, c := range found {
		if c.Object == deleted.Ref && c.deadByCached(deleted) {
			l.Withdraw(ctx, c.key)
		}
	}
	return err
}

func (l *Ledger) submit(ctx context.Context, r *request) ([]Claim, error) {
	r.done = make(chan struct{})
	select {
	case l.requests <- r:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case <-r.done:
		return r.earlier, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
