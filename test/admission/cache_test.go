package admission

import (
	"context"
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestAStaleCacheIsNoGround(t *testing.T) {
	p, options := newProxy(t)
	in := install(t, options)
	flux := testenv.ServiceAccount("flux-system", "kustomize-controller")
	// stale stores releases, and keeps the cache from seeing anything after them.
	stale := func(t *testing.T, releases ...release) writer {
		w := newWriter(t)
		w.as(flux, "kustomize-controller").apply(releases...)
		w.awaitCache(in)
		p.freeze(t)
		return w
	}

	t.Run("a dependency that it has not seen", func(t *testing.T) {
		w := stale(t)
		w.apply(release{Name: "db"}, release{Name: "web", Needs: needs("db")})
	})
	t.Run("a version that has moved into range", func(t *testing.T) {
		w := stale(t, release{Name: "db"}, release{Name: "web", Needs: needs("db")})
		w.apply(release{Name: "db", Version: "2.0.0"}, release{Name: "web", Needs: needs("db >=2.0.0")})
	})
	t.Run("a source that has moved into range", func(t *testing.T) {
		w := stale(t, release{Name: "db", OCI: true}, release{Name: "web", Needs: needs("db")})
		w.apply(release{Name: "db", OCI: true, Version: "2.0.0"}, release{Name: "web", Needs: needs("db >=2.0.0")})
	})
	t.Run("a range that has been widened", func(t *testing.T) {
		w := stale(t, release{Name: "db"}, release{Name: "web", Needs: needs("db 1.x")})
		w.apply(release{Name: "web", Needs: needs("db >=1.0.0")}, release{Name: "db", Version: "2.0.0"})
	})
	t.Run("an edge that has been removed", func(t *testing.T) {
		w := stale(t, release{Name: "db"}, release{Name: "web", Needs: needs("db")})
		w.as(flux, "kustomize-controller").apply(release{Name: "web"})
		w.apply(release{Name: "db", Needs: needs("web")})
	})
	t.Run("more deleted dependents than one round confirms", func(t *testing.T) {
		releases := []release{{Name: "db"}}
		for _, letter := range "abcdefghijklmnopqrstuvwxyz" {
			releases = append(releases, release{Name: "web-" + string(letter), Needs: needs("db")})
		}
		w := stale(t, releases...)
		for _, r := range releases[1:26] {
			testenv.Must(t, w.client.Delete(t.Context(), w.Release(r.Name)))
		}
		wantDenial(t, w.client.Delete(t.Context(), w.Release("db")), "request: "+w.Name+"/db is needed by "+w.Name+"/web-z")
		testenv.Must(t, w.client.Delete(t.Context(), w.Release("web-z")))
		testenv.Must(t, w.client.Delete(t.Context(), w.Release("db")))
	})
	t.Run("a policy that it has not seen", func(t *testing.T) {
		w := stale(t)
		w.setPolicy("rules: {missing-dependency: {action: warn}}")
		w.apply(release{Name: "web", Needs: needs("db")})
		w.wantWarning("[missing-dependency, policy " + w.Name + "]")
	})
	t.Run("a cycle through edges that it has not seen", func(t *testing.T) {
		w := stale(t, release{Name: "db"})
		w.apply(release{Name: "api", Needs: needs("db")}, release{Name: "web", Needs: needs("api")})
		wantDenial(t, w.as(flux, "kustomize-controller").try(release{Name: "db", Needs: needs("web")}), "[cycle]")
	})
}

func TestWhenReadsFailOnlyANewEdgeIsRefused(t *testing.T) {
	p, options := newProxy(t)
	in := install(t, options)
	for name, pathPart := range map[string]string{"the ledger": "/configmaps", "the API server": "/"} {
		t.Run(name, func(t *testing.T) {
			w := newWriter(t)
			w.apply(release{Name: "db"}, release{Name: "api"}, release{Name: "web", Needs: needs("db 1.x")})
			w.awaitCache(in)
			p.fail(t, pathPart)

			edge := release{Name: "api", Needs: needs("db")}
			wantDenial(t, w.dryRun(edge), "; retry")
			wantDenial(t, w.try(edge), "could not make sure", "; retry")
			w.apply(release{Name: "db", Version: "1.1.0"}, release{Name: "web", Version: "2.0.0", Needs: needs("db 1.x")})
			testenv.Must(t, w.client.Delete(t.Context(), w.Release("api")))
			if pathPart == "/" {
				w.apply(release{Name: "db", Version: "2.0.0"})
				w.wantWarning("could not confirm a fault", "[breaks-dependents]")
			}

			system := w
			system.Name = "kube-system"
			testenv.Must(t, system.dryRun(release{Name: "dns", Needs: needs(w.Name + "/db")}))
			system.wantWarning("admitted this unchecked")
		})
	}
}

func TestWithABrokenWatchAReplicaReadsLiveOrWarns(t *testing.T) {
	p, options := newProxy(t)
	in := install(t, options)
	w := newWriter(t)
	w.apply(release{Name: "db"})
	w.awaitCache(in)
	p.breakWatches()
	awaitMetric(t, in, 0, "helmlatch_cache_ready")

	w.apply(release{Name: "web", Needs: needs("db 1.x")})
	bump := release{Name: "db", Version: "2.0.0"}
	// A list that takes too long gives the warning instead.
	testenv.Eventually(t, func() error { return denial(w.dryRun(bump), "[breaks-dependents]") })
	wantDenial(t, w.client.Delete(t.Context(), w.Release("db"), client.DryRunAll), "[has-dependents]")
	w.warnings.Take()

	p.fail(t, "/helmreleases")
	testenv.Must(t, w.dryRun(bump))
	w.wantWarning("view of the cluster is stale", "HelmRelease")

	p.failing.Store(nil)
	p.mendWatches()
	awaitMetric(t, in, 1, "helmlatch_cache_ready")
	wantDenial(t, w.try(bump), "[breaks-dependents]")
	w.apply(release{Name: "db", Version: "1.1.0"})
	if warnings := w.warnings.Take(); len(warnings) > 0 {
		t.Errorf("a current replica warns: %q", warnings)
	}
}

func TestNotReadyUntilTheCacheIsLoaded(t *testing.T) {
	p, options := newProxy(t)
	replica := install(t, options).Replicas[0]
	replica.Kill()
	p.fail(t, "/helmreleases")
	started := make(chan error, 1)
	go func() { started <- replica.Start(context.Background()) }()
	testenv.Eventually(t, func() error {
		if strings.Count(replica.Logs(), "the cache is not following a kind") < 3 {
			return errors.New("the replica has not tried three times yet")
		}
		return nil
	})
	if err := replica.Ready(t.Context()); err == nil {
		t.Fatal("it is ready with no releases loaded")
	} else {
		fixture.WantText(t, err.Error(), "the cache is not loaded")
	}
	p.failing.Store(nil)
	testenv.Must(t, <-started)
}
