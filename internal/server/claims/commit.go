package claims

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/internal/lib/fair"
)

const (
	// sweepAfter is how long an idle ledger keeps claims that are dead.
	sweepAfter = 500 * time.Millisecond
	// A claim that does not fit waits for room this long, and looks again this
	// often. The claims of writes that succeed are dead within milliseconds.
	roomWait, roomRetry = 3 * time.Second, 25 * time.Millisecond
	// freshFor is how long the ledger as last seen is good enough to tell what fits.
	freshFor = 250 * time.Millisecond
	// No read finds the dependents of a release or the users of a source, so only a cache has them.
	// A claim that adds one outlives its write by maxCacheLag, for the replicas that are behind.
	maxCacheLag = 2 * time.Second
	// smallShare fits a few ordinary claims, and maxShare the largest claim of a valid release.
	smallShare, maxShare = 2 << 10, 192 << 10
	// maxPatch bounds what a replica adds at once, unseen by the others.
	maxPatch = maxShare
)

// tiers share the ledger, a ConfigMap of at most 1 MiB: a namespace with large claims may add more only while it is mostly empty.
var tiers = []fair.Tier{{Tenant: smallShare, Total: 960 << 10}, {Tenant: 24 << 10, Total: 640 << 10}, {Tenant: maxShare, Total: 400 << 10}}

// Run answers requests to the ledger until ctx ends.
func (l *Ledger) Run(ctx context.Context) {
	for {
		var again <-chan time.Time
		if len(l.waiting) > 0 {
			again = time.After(roomRetry)
		} else if len(l.known)+len(l.doomed) > 0 {
			again = time.After(sweepAfter)
		}
		select {
		case <-ctx.Done():
			return
		case <-again:
		case first := <-l.requests:
			l.waiting = append(l.waiting, first)
		}
		l.gather()
		l.commit(ctx)
	}
}

func (l *Ledger) gather() {
	for {
		select {
		case r := <-l.requests:
			l.waiting = append(l.waiting, r)
		default:
			return
		}
	}
}

// commit answers, with one patch, the waiting requests that there is room for.
// Within it, the claims count as made in turn.
func (l *Ledger) commit(ctx context.Context) {
	if time.Since(l.seen) > freshFor && l.needsFreshView() {
		_, _ = l.exchange(ctx, nil) // If this fails, the patch says why.
	}
	group, data := l.plan()
	if len(group)+len(data) == 0 {
		return
	}
	earlier, err := l.exchange(ctx, data)
	for _, r := range group {
		r.earlier, r.err = slices.Clip(earlier), err
		if data[r.key] != nil {
			earlier = append(earlier, r.claim)
		}
		close(r.done)
	}
}

// needsFreshView reports whether a namespace asks for more than the small share.
// Whether that fits depends on what other replicas have added since the last look.
func (l *Ledger) needsFreshView() bool {
	asked := map[string]int{}
	return slices.ContainsFunc(l.waiting, func(r *request) bool {
		asked[r.claim.Object.Namespace] += r.claim.size
		return asked[r.claim.Object.Namespace] > smallShare
	})
}

// plan takes the next group out of the waiting requests. It returns the keys to
// set, and with nil those to remove.
func (l *Ledger) plan() (group []*request, data map[string]*string) {
	data = map[string]*string{}
	for _, r := range l.waiting {
		if r.key != "" && r.text == "" {
			l.doomed[r.key] = true
		}
	}
	for key := range l.doomed {
		data[key] = nil
	}
	var used fair.Room
	now := time.Now()
	for key, c := range l.known {
		dead := c.deadByCached(l.cache.Get(c.Object))
		if dead && (len(c.Needs) > 0 || c.ChartRef.Kind != "") {
			c.endBy(now.Add(maxCacheLag))
			l.known[key], dead = c, false
		}
		if dead || l.doomed[key] || !now.Before(c.Expiry()) || l.cache.SawDeleted(c.UID) {
			data[key] = nil
		} else {
			used.Take(c.Object.Namespace, c.size)
		}
	}

	// The smallest go first, so that no long list of dependencies keeps an ordinary write waiting.
	slices.SortStableFunc(l.waiting, func(a, b *request) int { return cmp.Compare(a.claim.size, b.claim.size) })
	before := used.Total
	l.waiting = slices.DeleteFunc(l.waiting, func(r *request) bool {
		switch namespace, size := r.claim.Object.Namespace, r.claim.size; {
		case r.text == "" || l.doomed[r.key]: // A claim is withdrawn while it waits if its call has ended.
			group = append(group, r)
		case used.Fits(tiers, namespace, size) && used.Total-before+size <= maxPatch:
			used.Take(namespace, size)
			data[r.key] = &r.text
			group = append(group, r)
		case now.Sub(r.claim.Time) < roomWait:
			return false
		default:
			r.err = fmt.Errorf("the namespace %s has too many claims in it for the room that is left", namespace)
			close(r.done)
		}
		return true
	})
	return group, data
}

// exchange patches the ledger, or with no data reads it, and returns the claims
// that were there before. Expiry is judged now, before any walk: a claim that
// expires during one may have been stored after the walk read its object.
func (l *Ledger) exchange(ctx context.Context, data map[string]*string) (earlier []Claim, err error) {
	stored, err := l.store(ctx, data)
	if err != nil {
		return nil, err
	}
	known, now := make(map[string]Claim, len(stored)), time.Now()
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		c, decoded := l.known[key]
		if !decoded {
			c = decode(key, stored[key])
			c.endBy(now.Add(lifetime)) // It was made before now, whatever its writer's clock said.
		}
		known[key] = c
		if data[key] == nil && now.Before(c.Expiry()) && !l.cache.SawDeleted(c.UID) {
			earlier = append(earlier, c)
		}
	}
	l.known, l.seen = known, now
	maps.DeleteFunc(l.doomed, func(key string, _ bool) bool {
		_, removed := data[key]
		return removed
	})
	l.size.Store(int64(len(known)))
	return earlier, nil
}
