package main

import (
	"context"
	"fmt"
	"io"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// releaseClient reads and writes whole HelmReleases.
type releaseClient struct {
	*cluster.Client
	dynamic dynamic.Interface
}

// releases connects to the chosen cluster. The warnings that writes get go to w.
func (k *kubeFlags) releases(w *warnings) (c releaseClient, err error) {
	config, err := k.restConfig()
	if err != nil {
		return c, err
	}
	config.WarningHandler = w
	if c.Client, err = cluster.NewClient(config); err == nil {
		c.dynamic, err = dynamic.NewForConfig(config)
	}
	return c, err
}

// each visits the releases of a namespace, or of all if that is empty. The JSON is valid only during the visit.
func (c releaseClient) each(ctx context.Context, namespace string, visit func(stored []byte) error) error {
	if _, err := c.Read(ctx, cluster.In(graph.KindRelease, namespace), metav1.ListOptions{}, visit); err != nil {
		return fmt.Errorf("listing HelmReleases: %w", err)
	}
	return nil
}

// writer writes in the version in which the releases were last read.
func (c releaseClient) writer() dynamic.NamespaceableResourceInterface {
	return c.dynamic.Resource(c.Resource(graph.KindRelease))
}

// warnings prints each warning once, admission's among them.
type warnings struct {
	out  io.Writer
	seen sync.Map
}

func (w *warnings) warn(text string) {
	if _, repeated := w.seen.LoadOrStore(text, true); !repeated {
		fmt.Fprintln(w.out, "warning: "+termtext.Clean(text))
	}
}

func (w *warnings) HandleWarningHeader(_ int, _, text string) { w.warn(text) }
