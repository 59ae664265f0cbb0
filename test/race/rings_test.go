package race

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var (
	ringCount   = flag.Int("rings", 300, "rings to write")
	createCount = flag.Int("creates", 200, "sound releases to create, 200 at a time")
)

// ring is objects that each get an edge to the next. Its number decides
// whether they are two or three, and whether they are created or updated.
type ring int

func (r ring) size() int { return 2 + int(r)%2 }

func (r ring) byUpdate() bool { return r/2%2 == 1 }

func (r ring) member(i int) string { return fmt.Sprintf("ring-%d-%d", r, i%r.size()) }

// write returns an error for each member.
func (r ring) write(n fixture.Namespace, k kind) []error {
	if !r.byUpdate() {
		return atOnce(r.size(), func(i int) error { return k.create(n, r.member(i), r.member(i+1)) })
	}
	if err := errors.Join(atOnce(r.size(), func(i int) error { return k.create(n, r.member(i)) })...); err != nil {
		return []error{err}
	}
	return atOnce(r.size(), func(i int) error { return k.addEdge(n, r.member(i), r.member(i+1)) })
}

// wantNoCycle counts stored edges, and so owes nothing to helmlatch's own search.
func (k kind) wantNoCycle(n fixture.Namespace, rings int) {
	n.T.Helper()
	hasEdge, closed := k.withEdges(n), 0
	for r := range ring(rings) {
		if hasEdge[r.member(0)] && hasEdge[r.member(1)] && hasEdge[r.member(2)] {
			closed++
		}
	}
	if closed > 0 {
		n.T.Fatalf("%d of %d rings were stored as cycles", closed, rings)
	}
}

func TestConcurrentRingsStoreNoCycle(t *testing.T) { releases.raceRings(newNamespace(t), *ringCount) }

func (k kind) raceRings(n fixture.Namespace, count int) {
	t := n.T
	// The connections that the API server has kept from earlier tests can all lead to one replica.
	install.Kill()
	testenv.Must(t, install.Start(context.Background()))
	var group errgroup.Group
	group.SetLimit(6)
	for r := range ring(count) {
		group.Go(func() error {
			refused := slices.DeleteFunc(r.write(n, k), func(err error) bool { return err == nil })
			if len(refused) != 1 || !k.refused(refused[0]) {
				return fmt.Errorf("ring %d: want just one member refused, as a cycle; got %v", r, refused)
			}
			return nil
		})
	}
	err := group.Wait()
	k.wantNoCycle(n, count)
	testenv.Must(t, err)
	for i, replica := range install.Replicas {
		metrics, err := replica.Metrics(t.Context())
		testenv.Must(t, err)
		if metrics.Sum("helmlatch_admission_findings_total", "rule="+k.rule, "action=deny") == 0 {
			t.Errorf("replica %d refused nothing, so the replicas did not race", i)
		}
	}
	awaitSweep(n)
}

func TestConcurrentSoundCreatesAreAllAdmitted(t *testing.T) {
	const together = 200
	n := newNamespace(t)
	ctx, stop := context.WithCancel(t.Context())
	largest := make(chan int)
	go func() {
		size := 0
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			if ledger, err := readLedger(ctx); err == nil {
				size = max(size, ledger.Size())
			}
		}
		largest <- size
	}()
	var err error
	for first := 0; first < *createCount && err == nil; first += together {
		// Each is an umbrella chart: a tree of depth 8 whose members also share a root.
		name := func(i int) string { return fmt.Sprintf("app-%d", first+i) }
		err = errors.Join(atOnce(together, func(i int) error {
			if i == 0 {
				return create(n, name(0))
			}
			return create(n, name(i), slices.Compact([]string{name(0), name((i - 1) / 2)})...)
		})...)
	}
	stop()
	size := <-largest
	testenv.Must(t, err)
	if t.Logf("the ledger reached %d bytes", size); size > 128<<10 {
		t.Error("the ledger is not staying small")
	}
	awaitSweep(n)
}

// In a chain every walk is long, and would ask for the same releases as the others.
func TestAChainIsCreatedAtOnce(t *testing.T) {
	const length = 100
	n := newNamespace(t)
	link := func(i int) string { return fmt.Sprintf("link-%d", i) }
	testenv.Must(t, create(n, link(length)))
	testenv.Must(t, errors.Join(atOnce(length, func(i int) error { return create(n, link(i), link(i+1)) })...))
	if err := addEdge(n, link(length), link(0)); !refusedAsCycle(err) {
		t.Fatalf("closing the chain: %v", err)
	}
}

func TestFailuresUnderWritesStoreNoCycle(t *testing.T) {
	for name, fail := range map[string]func(context.Context) error{
		"a replica is killed": func(ctx context.Context) error {
			for _, replica := range install.Replicas {
				replica.Kill()
				if err := replica.Start(ctx); err != nil {
					return err
				}
			}
			return nil
		},
		"the API server restarts": func(context.Context) error { return suite.RestartAPIServer() },
	} {
		t.Run(name, func(t *testing.T) {
			n := newNamespace(t)
			var started, refused atomic.Int64
			var stop atomic.Bool
			var writers errgroup.Group
			for range 4 {
				writers.Go(func() error {
					for !stop.Load() {
						if slices.ContainsFunc(ring(started.Add(1)-1).write(n, releases), refusedAsCycle) {
							refused.Add(1)
						} else {
							time.Sleep(100 * time.Millisecond) // Nothing is answering.
						}
					}
					return nil
				})
			}
			awaitRefusals := func() error {
				want := refused.Load() + 20
				return testenv.Poll(t.Context(), func() error {
					if refused.Load() < want {
						return errors.New("rings are not being refused as cycles")
					}
					return nil
				})
			}
			err := errors.Join(awaitRefusals(), fail(t.Context()), awaitRefusals())
			stop.Store(true)
			testenv.Must(t, errors.Join(err, writers.Wait()))
			releases.wantNoCycle(n, int(started.Load()))
			wantCachesToCatchUp(t)
		})
	}
}

func wantCachesToCatchUp(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var all helmv2.HelmReleaseList
		if err := suite.Admin.List(t.Context(), &all); err != nil {
			return err
		}
		for i, replica := range install.Replicas {
			metrics, err := replica.Metrics(t.Context())
			if err != nil {
				return err
			}
			cached := metrics.Sum("helmlatch_cache_objects", "kind=HelmRelease")
			if metrics.Sum("helmlatch_cache_ready") != 1 || int(cached) != len(all.Items) {
				return fmt.Errorf("replica %d has %v of %d releases, or is not following them", i, cached, len(all.Items))
			}
		}
		return nil
	})
}
