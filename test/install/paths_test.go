package install_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/internal/server/registration"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func webhookOf(t *testing.T, cluster *testenv.Cluster) testenv.Webhook {
	t.Helper()
	hook, err := cluster.Webhook(t.Context())
	testenv.Must(t, err)
	return hook
}

// awaitElections waits until the paths have been replaced so many times, and returns the new ones.
func awaitElections(t *testing.T, cluster *testenv.Cluster, install *testenv.Install, want int) testenv.Webhook {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := strings.Count(install.Logs(), "replaced the webhooks' secret paths"); got < want {
			return fmt.Errorf("the paths were replaced %d times, want %d", got, want)
		}
		return nil
	})
	return webhookOf(t, cluster)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// runPaths runs that part of a replica in the test, until stop is called. Its watches are refused,
// so only a read tells it of a change, and it counts its reads.
func runPaths(t *testing.T, cluster *testenv.Cluster, lifetime, grace time.Duration) (paths *registration.Paths, reads *atomic.Int64, stop func()) {
	config, reads := rest.CopyConfig(cluster.Config), &atomic.Int64{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.URL.Query().Has("watch") {
				return nil, errors.New("refused")
			}
			if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "mutating") {
				reads.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	clientset, err := kubernetes.NewForConfig(config)
	testenv.Must(t, err)
	paths = registration.NewPaths(registration.Client{API: clientset.AdmissionregistrationV1()}, logr.Discard())
	paths.Lifetime, paths.Grace = lifetime, grace
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { paths.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	testenv.Eventually(t, paths.Ready)
	return paths, reads, stop
}

func TestSecretPaths(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, install := testenv.Setup(t, testenv.Options{Replicas: 2, Flags: []string{"--shutdown-delay=3s"}})
	first, failed := awaitElections(t, cluster, install, 1), failedCalls(t, cluster)
	awaitOther := func(t *testing.T, old testenv.Webhook) (hook testenv.Webhook) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if hook = webhookOf(t, cluster); hook.Mutate == old.Mutate || hook.Validate == old.Validate {
				return errors.New("a path is the same")
			}
			return nil
		})
		return hook
	}

	t.Run("applying the manifests again leaves them", func(t *testing.T) {
		testenv.Must(t, install.Reapply(ctx))
		if now := webhookOf(t, cluster); now.Mutate != first.Mutate || now.Validate != first.Validate {
			t.Errorf("the paths went from %v to %v", first, now)
		}
	})

	t.Run("an election replaces them, and no call fails", func(t *testing.T) {
		underWrites(t, cluster, func() {
			for _, replica := range install.Replicas {
				if strings.Contains(replica.Logs(), "replaced the webhooks' secret paths") {
					testenv.Must(t, errors.Join(replica.Stop(), replica.Start(ctx)))
					break
				}
			}
			awaitOther(t, first)
		})
	})

	t.Run("they are replaced after each lifetime, and no call fails", func(t *testing.T) {
		paths, _, stop := runPaths(t, cluster, 300*time.Millisecond, time.Minute)
		go paths.Rotate(t.Context())
		underWrites(t, cluster, func() {
			for range 8 {
				awaitOther(t, webhookOf(t, cluster))
			}
			stop()
		})
	})
	if n := failedCalls(t, cluster) - failed; n > 0 {
		t.Errorf("%v calls to the webhook failed", n)
	}

	t.Run("a new one is learned by a read, and the one before works for a while", func(t *testing.T) {
		patient, _, _ := runPaths(t, cluster, time.Hour, time.Hour)
		hasty, _, _ := runPaths(t, cluster, time.Hour, time.Second)
		old := webhookOf(t, cluster)
		go hasty.Rotate(t.Context())
		now := awaitOther(t, old)
		if !patient.Allows(ctx, now.Validate) || !patient.Allows(ctx, old.Validate) {
			t.Error("the new path or the one before is turned away")
		}
		testenv.Eventually(t, func() error {
			if hasty.Allows(ctx, old.Validate) {
				return errors.New("the one before still works")
			}
			return nil
		})
		if !hasty.Allows(ctx, now.Validate) {
			t.Error("the new path has expired too")
		}
	})

	t.Run("unknown paths cause few reads", func(t *testing.T) {
		started := time.Now()
		paths, reads, _ := runPaths(t, cluster, time.Hour, time.Hour)
		var callers sync.WaitGroup
		for i := range 100 {
			callers.Go(func() {
				for range 8 {
					if paths.Allows(ctx, fmt.Sprint("/validate/", i)) {
						t.Error("an unknown path is answered")
					}
				}
			})
		}
		callers.Wait()
		if got, seconds := reads.Load(), time.Since(started).Seconds(); float64(got) > 6+2*seconds {
			t.Errorf("%d reads in %.1f s", got, seconds)
		}
	})

	t.Run("the log has no secret", func(t *testing.T) {
		if logs := install.Logs(); strings.Contains(logs, "/mutate/") || strings.Contains(logs, "/validate/") {
			t.Error(logs)
		}
	})

	t.Run("the service account", func(t *testing.T) {
		wantOnlyPathAndBundle(t, cluster, map[string]string{
			`replace /webhooks/0/clientConfig/service/path "/other"`:              "",
			`remove /webhooks/1/clientConfig/service/path`:                        "",
			`replace /webhooks/0/clientConfig/caBundle "YQ=="`:                    "",
			`replace /webhooks/0/clientConfig/service/name "other"`:               onlyPathAndBundle,
			`replace /webhooks/1/clientConfig/service/namespace "other"`:          onlyPathAndBundle,
			`replace /webhooks/0/clientConfig/service/port 444`:                   onlyPathAndBundle,
			`replace /webhooks/0/clientConfig {"url":"https://localhost/mutate"}`: onlyPathAndBundle,
			`add /webhooks/0/rules/0/resources/- "secrets"`:                       onlyPathAndBundle,
			`replace /webhooks/0/failurePolicy "Ignore"`:                          onlyPathAndBundle,
			`replace /webhooks/0/name "other.helmlatch.io"`:                       onlyPathAndBundle,
			`remove /webhooks/0/matchConditions`:                                  onlyPathAndBundle,
			`add /webhooks/0/objectSelector/matchLabels {"a":"b"}`:                onlyPathAndBundle,
			`remove /webhooks/0`:      onlyPathAndBundle,
			`remove /webhooks`:        onlyPathAndBundle,
			`remove /metadata/labels`: onlyPathAndBundle,
			`add /metadata/ownerReferences [{"apiVersion":"v1","kind":"Node","name":"gone","uid":"1"}]`: onlyPathAndBundle,
		})
	})
}

// A url must have a path that tells the two webhooks apart, so each apply takes the secret away for a moment.
func TestSecretPathsInAURL(t *testing.T) {
	t.Parallel()
	cluster, install := testenv.Setup(t, testenv.Options{ByURL: true})
	first, failed := awaitElections(t, cluster, install, 1), failedCalls(t, cluster)
	underWrites(t, cluster, func() {
		testenv.Must(t, install.Reapply(t.Context()))
		testenv.Eventually(t, func() error {
			if now := webhookOf(t, cluster); now.Validate == first.Validate || len(now.Validate) != len(first.Validate) || len(now.Mutate) != len(first.Mutate) {
				return fmt.Errorf("the paths are %s and %s", now.Mutate, now.Validate)
			}
			return nil
		})
	})
	if n := failedCalls(t, cluster) - failed; n > 0 || !strings.HasPrefix(first.Validate, "/validate/") {
		t.Errorf("%v calls failed, and the first path was %s", n, first.Validate)
	}
	wantOnlyPathAndBundle(t, cluster, map[string]string{
		`replace /webhooks/0/clientConfig/url "https://localhost:1/mutate"`:                 onlyPathAndBundle,
		`replace /webhooks/0/clientConfig {"service":{"namespace":"other","name":"other"}}`: onlyPathAndBundle,
	})
}
