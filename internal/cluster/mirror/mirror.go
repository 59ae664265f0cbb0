// Package mirror reads the objects of a rollout from a cluster, as they are asked for and with as
// few rights as it finds: a whole kind, one namespace of it, or single objects.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	rollout "github.com/helmlatch/helmlatch/internal/command/watch"
)

// manyNamespaces is how many namespaces of a kind are read one by one before all are read at once.
const manyNamespaces = 4

// Mirror is a rollout.Cluster. Its methods are for one goroutine.
type Mirror struct {
	ctx    context.Context
	client dynamic.Interface
	// changed is nil unless the mirror follows changes.
	changed    chan struct{}
	scopes     map[graph.Ref]*scope
	namespaces map[graph.Kind]int
}

// Snapshot returns a mirror that reads each object once.
func Snapshot(ctx context.Context, config *rest.Config) (*Mirror, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Mirror{ctx: ctx, client: client, scopes: map[graph.Ref]*scope{}, namespaces: map[graph.Kind]int{}}, nil
}

// Follow returns a mirror that watches what it has read, until ctx ends.
func Follow(ctx context.Context, config *rest.Config) (*Mirror, error) {
	m, err := Snapshot(ctx, config)
	if err == nil {
		m.changed = make(chan struct{}, 1)
	}
	return m, err
}

// Changed implements rollout.Cluster.
func (m *Mirror) Changed() <-chan struct{} { return m.changed }

// Expire implements rollout.Cluster.
func (m *Mirror) Expire() {
	for _, s := range m.scopes {
		s.expire()
	}
}

// Get implements rollout.Reader.
func (m *Mirror) Get(ref graph.Ref) (rollout.Object, error) {
	if ref.Namespace == "" || ref.Name == "" || strings.Contains(ref.Namespace+ref.Name, "/") {
		return nil, nil
	}
	s, err := m.covering(ref.Kind, ref.Namespace)
	if errors.Is(err, rollout.ErrUnreadable) {
		s, err = m.scope(ref)
	}
	if err != nil {
		return nil, err
	}
	return s.get(ref.ID)
}

// List implements rollout.Reader.
func (m *Mirror) List(kind graph.Kind, namespace string) ([]rollout.Object, error) {
	s, err := m.covering(kind, namespace)
	if err != nil {
		return nil, err
	}
	return s.list(namespace)
}

// covering returns a scope that holds all of a namespace.
func (m *Mirror) covering(kind graph.Kind, namespace string) (*scope, error) {
	all, one := graph.Ref{Kind: kind}, graph.Ref{Kind: kind, ID: graph.ID{Namespace: namespace}}
	if m.scopes[one] == nil && namespace != "" {
		if m.scopes[all] != nil || m.namespaces[kind] >= manyNamespaces {
			if s, err := m.scope(all); !errors.Is(err, rollout.ErrUnreadable) {
				return s, err
			}
		}
		m.namespaces[kind]++
	}
	return m.scope(one)
}

// scope returns the objects that key names, read if need be. An empty name or namespace is all.
func (m *Mirror) scope(key graph.Ref) (*scope, error) {
	s := m.scopes[key]
	if s == nil {
		s = &scope{key: key, changed: m.changed}
		for _, resource := range resourcesOf(key.Kind) {
			s.versions = append(s.versions, m.client.Resource(resource).Namespace(key.Namespace))
		}
		if len(s.versions) == 0 {
			return nil, fmt.Errorf("%w objects of the unknown kind %s", rollout.ErrUnreadable, key.Kind)
		}
		m.scopes[key] = s
	}
	return s, s.load(m.ctx, m.trustsRefusals)
}

// trustsRefusals reports whether a refusal says something about the user. An API server that is
// starting refuses everything, so it does only if what was readable before still is.
func (m *Mirror) trustsRefusals() bool {
	for key, s := range m.scopes {
		if key.Kind == graph.KindRelease && s.seen {
			return s.probe(m.ctx) == nil
		}
	}
	return true
}

// resourcesOf returns a kind's resource in each version that can be read, the newest first.
func resourcesOf(kind graph.Kind) []schema.GroupVersionResource {
	const sources = "source.toolkit.fluxcd.io"
	var versions []schema.GroupVersion
	switch kind {
	case graph.KindRelease:
		versions = []schema.GroupVersion{helmv2.GroupVersion}
	case graph.KindKustomization:
		versions = []schema.GroupVersion{kustomizev1.GroupVersion}
	case graph.KindOCIRepository, graph.KindHelmChart, rollout.KindGitRepository, rollout.KindHelmRepository, rollout.KindBucket, rollout.KindExternalArtifact:
		// Some sources reached v1 later than HelmRelease reached v2.
		versions = []schema.GroupVersion{{Group: sources, Version: "v1"}, {Group: sources, Version: "v1beta2"}}
	case rollout.KindDeployment, rollout.KindStatefulSet, rollout.KindDaemonSet:
		versions = []schema.GroupVersion{{Group: "apps", Version: "v1"}}
	}
	resources := make([]schema.GroupVersionResource, len(versions))
	for i, version := range versions {
		resources[i], _ = apimeta.UnsafeGuessKindToResource(version.WithKind(string(kind)))
	}
	return resources
}
