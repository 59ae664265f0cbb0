package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// releaseClient reads and writes whole HelmReleases, for the commands that need more of them than a graph holds.
type releaseClient struct {
	dynamic.NamespaceableResourceInterface
}

// releases connects to the chosen cluster. Admission warnings go to onWarning.
func (k *kubeFlags) releases(onWarning rest.WarningHandler) (releaseClient, error) {
	config, err := k.restConfig()
	if err != nil {
		return releaseClient{}, err
	}
	config.WarningHandler = onWarning
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return releaseClient{}, err
	}
	return releaseClient{client.Resource(helmv2.GroupVersion.WithResource("helmreleases"))}, nil
}

// each visits the releases of a namespace, or of all if that is empty, a page at a time.
func (c releaseClient) each(ctx context.Context, namespace string, visit func(id graph.ID, stored []byte) error) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := c.Namespace(namespace).List(ctx, options)
		if apierrors.IsNotFound(err) {
			return nil, errors.New("the cluster does not serve HelmReleases of " + helmv2.GroupVersion.String() + ": is Flux installed there?")
		} else if err != nil {
			return nil, fmt.Errorf("listing HelmReleases: %w", err)
		}
		return page, nil
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		release, ok := item.(*unstructured.Unstructured)
		if !ok {
			return fmt.Errorf("listing HelmReleases: got a %T", item)
		}
		stored, err := release.MarshalJSON()
		if err != nil {
			return err
		}
		return visit(graph.ID{Namespace: release.GetNamespace(), Name: release.GetName()}, stored)
	})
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
