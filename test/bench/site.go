//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/internal/flux/stamp"
	"github.com/helmlatch/helmlatch/internal/testing/fleet"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const releasesAPI = "/apis/helm.toolkit.fluxcd.io/v2"

// site is a real API server that holds a fleet, with one replica of helmlatch.
type site struct {
	fleet   fleet.Fleet
	cluster *testenv.Cluster
	replica *testenv.Replica
	api     rest.Interface
}

// openSite stores the fleet, then installs helmlatch. Close it when done.
func (b *bench) openSite(ctx context.Context, f fleet.Fleet) (*site, error) {
	log.Printf("storing %d releases with %d bytes of values each", len(f), f[0].ValuesSize)
	cluster, err := testenv.Start(ctx)
	if err != nil {
		return nil, err
	}
	s := &site{fleet: f, cluster: cluster}
	if err := s.fill(ctx, b.helmlatch); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return s, nil
}

func (s *site) close() {
	if err := s.cluster.Stop(); err != nil {
		log.Print("stopping the cluster: ", err)
	}
}

func (s *site) fill(ctx context.Context, binary string) error {
	config := rest.CopyConfig(s.cluster.Config)
	config.QPS = -1
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	s.api = client.RESTClient()
	if err := s.cluster.EnsureNamespaces(ctx, s.fleet.Namespaces()...); err != nil {
		return err
	}
	group, storing := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for _, r := range s.fleet {
		group.Go(func() error { return s.store(storing, r) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	install, err := s.cluster.Install(ctx, testenv.Options{Binary: binary, Flags: []string{"--audit-interval=" + auditInterval.String()}})
	if err != nil {
		return err
	}
	s.replica = install.Replicas[0]
	return s.awaitAudit(ctx)
}

// store creates a release as the mutating webhook would have left it.
func (s *site) store(ctx context.Context, r *fleet.Release) error {
	body, err := r.JSON()
	if err != nil {
		return err
	}
	patch, err := stamp.Patch(body, nil, stamp.Options{})
	if err != nil {
		return err
	}
	if body, err = patch.Apply(body); err != nil {
		return err
	}
	return s.api.Post().AbsPath(releasesAPI, "namespaces", r.Namespace, "helmreleases").
		SetHeader("Content-Type", "application/json").Param("fieldManager", "kustomize-controller").Body(body).Do(ctx).Error()
}

func pathOf(r *fleet.Release) string {
	return releasesAPI + "/namespaces/" + r.Namespace + "/helmreleases/" + r.Name
}

func (s *site) get(ctx context.Context, r *fleet.Release) ([]byte, error) {
	return s.api.Get().AbsPath(pathOf(r)).DoRaw(ctx)
}

// touch gives a release a new resourceVersion, with a write that skips the webhook.
func (s *site) touch(ctx context.Context, r *fleet.Release) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"reconcile.fluxcd.io/requestedAt":%q}}}`, time.Now().Format(time.RFC3339Nano))
	return s.api.Patch(types.MergePatchType).AbsPath(pathOf(r)).Body(patch).Do(ctx).Error()
}

// list reads all releases in one response, and decodes nothing.
func (s *site) list(ctx context.Context) error {
	body, err := s.api.Get().AbsPath(releasesAPI, "helmreleases").Timeout(5 * time.Minute).Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(io.Discard, body)
	return err
}

// streamsLists reports whether the API server can send a list as a watch, which needs a recent etcd.
func (s *site) streamsLists(ctx context.Context) (bool, error) {
	body, err := s.api.Get().AbsPath(releasesAPI, "helmreleases").Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("sendInitialEvents", "true").Param("resourceVersionMatch", "NotOlderThan").Stream(ctx)
	if status, refused := errors.AsType[*apierrors.StatusError](err); refused && status.Status().Code >= http.StatusBadRequest {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer body.Close()
	var event struct{ Type string }
	err = json.NewDecoder(body).Decode(&event)
	return event.Type == "ADDED", err
}

// awaitAudit waits for an audit to end after this moment.
func (s *site) awaitAudit(ctx context.Context) error {
	since := time.Now().Unix()
	return testenv.Poll(ctx, func() error {
		metrics, err := s.replica.Metrics(ctx)
		if err == nil && int64(metrics.Sum("helmlatch_audit_last_run_timestamp_seconds")) <= since {
			return errors.New("no audit has run")
		}
		return err
	})
}
