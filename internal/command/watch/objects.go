package watch

import (
	"cmp"
	"encoding/json"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	swapi "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/flux/visible"
)

// Reader reads a cluster. An error that trying again will not cure is a mirror.ErrUnreadable.
type Reader interface {
	// Get returns nil if there is no such object.
	Get(ref graph.Ref) (Object, error)
	// List returns a namespace's objects, or with "" the cluster's, sorted by ID.
	List(kind graph.Kind, namespace string) ([]Object, error)
}

// Object is what Decode makes of a Kubernetes object.
type Object interface{ Ref() graph.Ref }

type release struct {
	*helmv2.HelmRelease
	node *graph.Release
	// drift is the state of its post-renderers.
	drift       drift.State
	driftReason string
	// config is a fingerprint of what decides the Helm release, so that the values need not be kept.
	config string
	// inlineDigest pins the chart of a release that has its OCIRepository in spec.chart.
	inlineDigest string
}

func (r *release) Ref() graph.Ref { return r.node.Ref() }

// source has what the kinds of source have in common.
type source struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		URL       string                             `json:"url"`
		Suspend   bool                               `json:"suspend"`
		SourceRef meta.NamespacedObjectKindReference `json:"sourceRef"`
		Ref       sourcev1.OCIRepositoryRef          `json:"ref"`
	} `json:"spec"`
	Status struct {
		meta.ReconcileRequestStatus    `json:",inline"`
		ObservedGeneration             int64              `json:"observedGeneration"`
		ObservedSourceArtifactRevision string             `json:"observedSourceArtifactRevision"`
		Conditions                     []metav1.Condition `json:"conditions"`
		Artifact                       meta.Artifact      `json:"artifact"`
	} `json:"status"`

	kind     graph.Kind
	declared graph.Declared
}

func (s *source) Ref() graph.Ref { return ref(s.kind, s.Namespace, s.Name) }

type kustomization struct {
	*kustomizev1.Kustomization
	node *graph.Kustomization
}

func (k kustomization) Ref() graph.Ref { return k.node.Ref() }

func (k kustomization) source() graph.Ref {
	s := k.Spec.SourceRef
	return ref(graph.Kind(s.Kind), cmp.Or(s.Namespace, k.Namespace), s.Name)
}

// Decode reads the JSON of a stored release, source, Kustomization or workload.
func Decode(kind graph.Kind, raw []byte) (Object, error) {
	switch kind {
	case graph.KindRelease:
		return decodeRelease(raw)
	case graph.KindKustomization:
		k := kustomization{Kustomization: &kustomizev1.Kustomization{}}
		decoded, err := decode(kind, raw, k.Kustomization)
		if err == nil {
			k.node, _ = decoded.Node.(*graph.Kustomization)
		}
		return k, err
	case flux.KindArtifactGenerator:
		g := generator{&swapi.ArtifactGenerator{}}
		return g, json.Unmarshal(raw, g.ArtifactGenerator)
	case flux.KindDeployment, flux.KindStatefulSet, flux.KindDaemonSet:
		return decodeWorkload(kind, raw)
	}
	s := &source{kind: kind}
	decoded, err := decode(kind, raw, s)
	if err != nil {
		return nil, err
	}
	if node, ok := decoded.Node.(*graph.Source); ok && kind != graph.KindHelmRepository {
		s.declared = node.Version
	}
	return s, nil
}

func decodeRelease(raw []byte) (*release, error) {
	decoded, whole, err := flux.DecodeRelease(raw)
	if err != nil {
		return nil, err
	}
	r := &release{HelmRelease: whole, node: decoded.Release(), config: hash(configOf(raw)), inlineDigest: inlineDigest(raw)}
	r.drift, r.driftReason = drift.Of(decoded)
	r.Spec.Values, r.ManagedFields = nil, nil
	delete(r.Annotations, visible.LastAppliedAnnotation)
	r.Status.History.SortByVersion()
	return r, nil
}

func decode(kind graph.Kind, raw []byte, into metav1.Object) (*flux.Object, error) {
	if err := json.Unmarshal(raw, into); err != nil {
		return nil, err
	}
	into.SetManagedFields(nil)
	return flux.DecodeKind(kind, raw, "")
}

func ref(kind graph.Kind, namespace, name string) graph.Ref {
	return graph.Ref{Kind: kind, ID: graph.ID{Namespace: namespace, Name: name}}
}

// condition returns the condition of a type, or an empty one. One that was set for an earlier
// generation says nothing about this one, and counts as absent.
func condition(conditions []metav1.Condition, conditionType string, generation int64) metav1.Condition {
	c := apimeta.FindStatusCondition(conditions, conditionType)
	if c == nil || c.ObservedGeneration != 0 && c.ObservedGeneration != generation {
		return metav1.Condition{}
	}
	return *c
}

func (r *release) condition(conditionType string) metav1.Condition {
	return condition(r.Status.Conditions, conditionType, r.Generation)
}

func (s *source) condition(conditionType string) metav1.Condition {
	return condition(s.Status.Conditions, conditionType, s.Generation)
}

func (k kustomization) condition(conditionType string) metav1.Condition {
	return condition(k.Status.Conditions, conditionType, k.Generation)
}

// requested reports whether "flux reconcile" has asked for a run that has not finished.
func requested(annotations map[string]string, status meta.ReconcileRequestStatus) bool {
	at, ok := meta.ReconcileAnnotationValue(annotations)
	return ok && at != status.LastHandledReconcileAt
}
