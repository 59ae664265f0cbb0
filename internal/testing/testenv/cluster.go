// Package testenv runs a real etcd and kube-apiserver on loopback, with Flux's CRDs, and
// installs helmlatch into them from the shipped manifests, with processes in place of pods.
//
//	cluster, install := testenv.Setup(t, testenv.Options{Replicas: 2})
//	err := testenv.Apply(ctx, cluster.Admin, manifests)
//
// No controller runs: nothing collects garbage, and a deleted namespace stays Terminating.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// supervised is shell code that becomes the command "$@" and kills it should the caller
// die first, as a test does on a panic or a timeout.
const supervised = `
(
  while kill -0 $PPID; do sleep 1; kill -0 $$ || exit; done
  kill -9 $$
) >/dev/null 2>&1 &
exec "$@"
`

// Cluster is a running control plane.
type Cluster struct {
	// Admin, Config and Kubeconfig (a file) act as the user "admin", who may do anything.
	// The client reads live, and knows the types of Kubernetes and Flux.
	Admin      client.Client
	Config     *rest.Config
	Kubeconfig string
	// Assets is the folder that holds kubectl and the servers.
	Assets string
	// MetricsToken is a bearer token that may read /metrics.
	MetricsToken string

	env      *envtest.Environment
	scraper  *http.Client
	root     string
	dir      string
	installs []*Install
	building sync.Mutex
	built    string
}

// Start starts a control plane with Flux's CRDs and without helmlatch. Call Stop when done.
// Each flag for the API server is "name=value".
func Start(ctx context.Context, flags ...string) (*Cluster, error) {
	log.SetLogger(logr.Discard()) // Only the first call counts, so a caller's own logger stays.
	var c Cluster
	var err error
	if c.root, err = Root(); err != nil {
		return nil, err
	}
	if c.Assets, err = serverBinaries(ctx); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "helmlatch-cluster-"); err != nil {
		return nil, err
	}
	if err := c.start(ctx, flags); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the test cluster: %w", err), c.Stop())
	}
	return &c, nil
}

func (c *Cluster) start(ctx context.Context, flags []string) error {
	etcd := &envtest.Etcd{Path: filepath.Join(c.dir, "etcd"), DataDir: filepath.Join(c.dir, "data")}
	// With a CertDir of its own, the API server keeps its keys across a restart.
	api := &envtest.APIServer{Path: filepath.Join(c.dir, "kube-apiserver"), CertDir: c.dir}
	for _, path := range []string{etcd.Path, api.Path} {
		// In a cluster the API server calls webhooks over HTTP/1.1. On loopback it
		// would use one HTTP/2 connection, and so one replica.
		script := "#!/bin/sh\nexport DISABLE_HTTP2=1\nset -- \"$0.real\" \"$@\"" + supervised
		if err := errors.Join(
			os.Symlink(filepath.Join(c.Assets, filepath.Base(path)), path+".real"),
			os.WriteFile(path, []byte(script), 0o700),
		); err != nil {
			return err
		}
	}
	api.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// Open watches would otherwise hold up a stop for a minute.
		Set("shutdown-send-retry-after", "true")
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		api.Configure().Set(name, value)
	}
	crds := envtest.CRDInstallOptions{Paths: []string{filepath.Join(c.root, "internal", "schema", "crds")}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&crds); err != nil {
		return err
	}
	for _, crd := range crds.CRDs {
		// Flux's own CRDs no longer list its old versions.
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v extv1.CustomResourceDefinitionVersion) bool { return !v.Served })
	}
	c.env = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: api, Etcd: etcd, KubectlPath: filepath.Join(c.Assets, "kubectl")},
		UseExistingCluster:       new(false),
		CRDs:                     crds.CRDs,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  time.Minute,
	}
	var err error
	if c.Config, err = c.env.Start(); err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.dir, "admin.kubeconfig")
	if err := os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600); err != nil {
		return err
	}
	scheme, err := newScheme()
	if err != nil {
		return err
	}
	if c.Admin, err = client.New(c.Config, client.Options{Scheme: scheme, FieldOwner: fieldManager}); err != nil {
		return err
	}
	if err := c.EnsureNamespaces(ctx, "kube-system"); err != nil {
		return err
	}
	return c.prepareScraper(ctx)
}

// RestartAPIServer stops the API server and starts it again, at the same address and with the same data.
func (c *Cluster) RestartAPIServer() error {
	api := c.env.ControlPlane.APIServer
	if err := api.Stop(); err != nil {
		return err
	}
	return api.Start()
}

// Stop ends every process of the cluster and removes its files.
func (c *Cluster) Stop() error {
	for _, in := range c.installs {
		in.halt()
	}
	var err error
	if c.env != nil {
		err = c.env.Stop()
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}
