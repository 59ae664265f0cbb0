//go:build flux

package flux_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
)

// sources plays source-controller: it gives every HelmChart and OCIRepository a
// chart of the version that it asks for, and every GitRepository its last commit.
type sources struct {
	client client.Client
	server *httptest.Server

	mu        sync.Mutex
	artifacts map[string][]byte           // by digest
	heads     map[client.ObjectKey]string // a GitRepository's digest
	withheld  map[chart]bool
	// published has the charts that take the place of the usual one.
	published map[chart]publication
	ignored   map[string]bool // by namespace
}

type chart struct{ namespace, name, version string }

// startSources serves artifacts from loopback until stop is called.
func startSources(c client.Client) (s *sources, stop func()) {
	s = &sources{
		client:    c,
		artifacts: map[string][]byte{},
		heads:     map[client.ObjectKey]string{},
		withheld:  map[chart]bool{},
		published: map[chart]publication{},
		ignored:   map[string]bool{},
	}
	s.server = httptest.NewServer(s)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			if err := s.reconcile(ctx); err != nil && ctx.Err() == nil {
				log.Printf("sources: %v", err)
			}
			time.Sleep(200 * time.Millisecond)
		}
	})
	return s, func() {
		cancel()
		running.Wait()
		s.server.Close()
	}
}

func (s *sources) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	data, ok := s.artifacts[strings.TrimSuffix(path.Base(r.URL.Path), ".tgz")]
	s.mu.Unlock()
	if !ok {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(data)
}

// withhold makes one chart version as slow to fetch as the test needs.
func (s *sources) withhold(c chart) (publish func()) {
	set := func(withheld bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.withheld[c] = withheld
	}
	set(true)
	return func() { set(false) }
}

// publication is a chart's files, and the digest of its manifest in a registry.
type publication struct {
	files    map[string]string
	manifest string
}

func (s *sources) publish(c chart, p publication) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.published[c] = p
}

func (s *sources) publication(c chart) publication {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.published[c]
}

// ignore leaves a namespace to the real source-controller.
func (s *sources) ignore(namespace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ignored[namespace] = true
}

// push makes files the head of a GitRepository, and returns the commit's SHA.
func (s *sources) push(repository client.ObjectKey, files map[string]string) (string, error) {
	digest, err := s.store(files)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heads[repository] = digest
	return commitSHA(digest), nil
}

func commitSHA(digest string) string { return digest[:40] }

func gitRevision(sha string) string { return "main@sha1:" + sha }

func (s *sources) store(files map[string]string) (digest string, err error) {
	data := charttest.Pack("", files)
	digest = fmt.Sprintf("%x", sha256.Sum256(data))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.artifacts[digest] = data
	return digest, nil
}

func (s *sources) reconcile(ctx context.Context) error {
	var (
		charts sourcev1.HelmChartList
		images sourcev1.OCIRepositoryList
		repos  sourcev1.GitRepositoryList
	)
	errs := []error{s.client.List(ctx, &charts), s.client.List(ctx, &images), s.client.List(ctx, &repos)}
	for i := range charts.Items {
		errs = append(errs, s.fetchChart(ctx, &charts.Items[i]))
	}
	for i := range images.Items {
		errs = append(errs, s.fetchImage(ctx, &images.Items[i]))
	}
	for i := range repos.Items {
		errs = append(errs, s.fetchCommit(ctx, &repos.Items[i]))
	}
	return errors.Join(errs...)
}

func (s *sources) fetchChart(ctx context.Context, o *sourcev1.HelmChart) error {
	if o.Status.ObservedGeneration == o.Generation {
		return nil
	}
	digest, err := s.pack(chart{o.Namespace, o.Spec.Chart, o.Spec.Version})
	if digest == "" {
		return err
	}
	o.Status.ObservedGeneration, o.Status.Artifact = o.Generation, s.artifact(digest, o.Spec.Version)
	return s.markReady(ctx, o)
}

// namedTag before a version makes a tag that is no version, for the chart of that version.
const namedTag = "build-"

func (s *sources) fetchImage(ctx context.Context, o *sourcev1.OCIRepository) error {
	if o.Status.ObservedGeneration == o.Generation || o.Spec.Reference == nil {
		return nil
	}
	tag := o.Spec.Reference.Tag
	c := chart{o.Namespace, path.Base(o.Spec.URL), strings.TrimPrefix(tag, namedTag)}
	digest, err := s.pack(c)
	if digest == "" {
		return err
	}
	o.Status.ObservedGeneration, o.Status.Artifact = o.Generation, s.artifact(digest, tag+"@"+cmp.Or(s.publication(c).manifest, "sha256:"+digest))
	return s.markReady(ctx, o)
}

func (s *sources) fetchCommit(ctx context.Context, o *sourcev1.GitRepository) error {
	s.mu.Lock()
	digest := s.heads[client.ObjectKeyFromObject(o)]
	s.mu.Unlock()
	if digest == "" || o.Status.ObservedGeneration == o.Generation && o.Status.Artifact.HasDigest("sha256:"+digest) {
		return nil
	}
	o.Status.ObservedGeneration, o.Status.Artifact = o.Generation, s.artifact(digest, gitRevision(commitSHA(digest)))
	return s.markReady(ctx, o)
}

// pack returns no digest for a chart that is withheld or ignored.
func (s *sources) pack(c chart) (digest string, err error) {
	s.mu.Lock()
	withheld := s.withheld[c] || s.ignored[c.namespace]
	s.mu.Unlock()
	if withheld {
		return "", nil
	}
	if files := s.publication(c).files; files != nil {
		return s.store(files)
	}
	return s.store(chartFiles(c.name, c.version))
}

func (s *sources) artifact(digest, revision string) *meta.Artifact {
	return &meta.Artifact{
		Path:           digest + ".tgz",
		URL:            s.server.URL + "/" + digest + ".tgz",
		Revision:       revision,
		Digest:         "sha256:" + digest,
		LastUpdateTime: metav1.Now(),
	}
}

func (s *sources) markReady(ctx context.Context, o interface {
	client.Object
	SetConditions([]metav1.Condition)
},
) error {
	o.SetConditions([]metav1.Condition{{
		Type:               meta.ReadyCondition,
		Status:             metav1.ConditionTrue,
		Reason:             meta.SucceededReason,
		Message:            "stored artifact",
		ObservedGeneration: o.GetGeneration(),
		LastTransitionTime: metav1.Now(),
	}})
	err := s.client.Status().Update(ctx, o)
	if apierrors.IsConflict(err) {
		return nil // The next pass reads it again.
	}
	return client.IgnoreNotFound(err)
}
