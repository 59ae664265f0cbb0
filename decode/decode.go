// Package decode turns Flux's objects into those of package graph, which
// package policy judges. It is the decoder that the webhook and check use.
package decode

import (
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// ErrOtherKind is the error for an object that a graph has no place for.
var ErrOtherKind = flux.ErrOtherKind

// HelmRelease decodes a release, with the ranges in its annotation. A fault in
// its spec is no error: the rules report it.
func HelmRelease(release *helmv2.HelmRelease) (*graph.Release, error) {
	raw, err := json.Marshal(release)
	if err != nil {
		return nil, fmt.Errorf("encoding HelmRelease %s/%s: %w", release.Namespace, release.Name, err)
	}
	// A typed client leaves the kind empty.
	o, err := flux.DecodeKind(graph.KindRelease, raw, "")
	if err != nil {
		return nil, fmt.Errorf("decoding HelmRelease %s/%s: %w", release.Namespace, release.Name, err)
	}
	return o.Release(), nil
}

// JSON decodes a HelmRelease, a source of its chart, a Kustomization or a ResourceSet,
// in any API version. The object is in namespace unless it names its own.
func JSON(raw []byte, namespace string) (graph.Object, error) {
	o, err := flux.Decode(raw, namespace)
	switch {
	case o != nil && o.Node == nil:
		return nil, ErrOtherKind
	case err != nil:
		return nil, err
	}
	return o.Node, nil
}

// PostRenderersDigest returns the digest of a release's spec.postRenderers, or "" if it has no such field.
// The webhook writes it to the annotation helmlatch.io/post-renderers-digest, and helm-controller
// to status.observedPostRenderersDigest.
func PostRenderersDigest(release *helmv2.HelmRelease) string {
	return flux.PostRenderersDigest(release.Spec.PostRenderers)
}
