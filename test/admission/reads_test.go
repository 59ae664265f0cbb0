package admission

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestMissingDependenciesUseUpOnlyTheirOwnTenantsReads(t *testing.T) {
	p, options := newProxy(t)
	in := install(t, options)
	noisy, quiet := newWriter(t), newWriter(t)
	quiet.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db 1.x")})
	quiet.awaitCache(in)
	// greedy has as many dependencies as a release may, of which none exists.
	greedy := func(name string) release {
		r := release{Name: name}
		for i := range 512 {
			r.Needs = append(r.Needs, fmt.Sprint("absent-", name, "-", i))
		}
		return r
	}
	readsAbsent := func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/helmreleases/absent-") }
	batch := noisy.as(testenv.ServiceAccount("flux-system", "kustomize-controller"), "kustomize-controller")

	t.Run("few reads settle a dry run", func(t *testing.T) {
		var gets atomic.Int32
		p.observeWith(t, func(r *http.Request) {
			if readsAbsent(r) {
				gets.Add(1)
			}
		})
		wantDenial(t, noisy.dryRun(greedy("direct")), "[missing-dependency]")
		testenv.Must(t, batch.dryRun(greedy("batch")))
		if got := gets.Load(); got == 0 || got > 10 {
			t.Errorf("got %d GETs, want one for each denial that the answer names", got)
		}
	})

	t.Run("another tenant is judged meanwhile", func(t *testing.T) {
		// The noisy tenant's reads never end, which is worse than any number of them.
		var held atomic.Int32
		stop := make(chan struct{})
		p.observeWith(t, func(r *http.Request) {
			if readsAbsent(r) {
				held.Add(1)
				select {
				case <-stop:
				case <-r.Context().Done():
				}
			}
		})
		var loops sync.WaitGroup
		defer loops.Wait()
		defer close(stop)
		for i, w := range []writer{noisy, noisy, noisy, batch} {
			loops.Go(func() {
				for {
					select {
					case <-stop:
						return
					default:
						_ = w.dryRun(greedy(fmt.Sprint("loop", i)))
					}
				}
			})
		}
		testenv.Eventually(t, func() error {
			if got := held.Load(); got < 8 {
				return fmt.Errorf("the noisy tenant has only %d reads in flight", got)
			}
			return nil
		})
		wantDenial(t, quiet.try(release{Name: "db", Version: "2.0.0"}), "[breaks-dependents]")
		wantDenial(t, quiet.try(release{Name: "db", Needs: needs("web")}), "[cycle]")
		quiet.apply(release{Name: "api", Needs: needs("db")})
	})
}
