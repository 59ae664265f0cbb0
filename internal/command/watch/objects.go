package rollout

import (
	"cmp"
	"encoding/json"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
)

// The kinds that a rollout involves, beside those of package graph.
const (
	KindGitRepository    graph.Kind = "GitRepository"
	KindHelmRepository   graph.Kind = "HelmRepository"
	KindBucket           graph.Kind = "Bucket"
	KindExternalArtifact graph.Kind = "ExternalArtifact"
	KindDeployment       graph.Kind = "Deployment"
	KindStatefulSet      graph.Kind = "StatefulSet"
	KindDaemonSet        graph.Kind = "DaemonSet"
)

// ErrUnreadable marks a Reader's error that trying again will not cure: the user may not read the
// kind, or the cluster does not serve it.
var ErrUnreadable = errors.New("cannot read")

// Reader reads a cluster.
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
}

func (r *release) Ref() graph.Ref { return r.node.Ref() }

// source holds what the kinds of source have in common.
type source struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		URL       string       `json:"url"`
		Suspend   bool         `json:"suspend"`
		SourceRef sourceRef    `json:"sourceRef"`
		Version   string       `json:"version"`
		Ref       ociReference `json:"ref"`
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

type sourceRef struct {
	Kind graph.Kind `json:"kind"`
	Name string     `json:"name"`
}

type ociReference struct {
	Digest string `json:"digest"`
	SemVer string `json:"semver"`
	Tag    string `json:"tag"`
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

// Decode reads the JSON of a stored release, source, Kustomization or workload. Package flux says
// what a spec means. It keeps little of a status, and no message, so those are read here.
func Decode(kind graph.Kind, raw []byte) (Object, error) {
	switch kind {
	case graph.KindRelease:
		return decodeRelease(raw)
	case graph.KindKustomization:
		return decodeKustomization(raw)
	case KindDeployment, KindStatefulSet, KindDaemonSet:
		return decodeWorkload(kind, raw)
	}
	return decodeSource(kind, raw)
}

func decodeRelease(raw []byte) (*release, error) {
	r := &release{}
	decoded, err := decode(graph.KindRelease, raw, &r.HelmRelease)
	if err != nil {
		return nil, err
	}
	r.node = decoded.Release()
	r.drift, r.driftReason = drift.Of(decoded)
	spec, err := specOf(raw)
	if err != nil {
		return nil, err
	}
	r.config = hash(spec.config())
	r.Spec.Values = nil
	delete(r.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
	r.Status.History.SortByVersion()
	return r, nil
}

func decodeKustomization(raw []byte) (k kustomization, err error) {
	decoded, err := decode(graph.KindKustomization, raw, &k.Kustomization)
	if err == nil {
		k.node, _ = decoded.Node.(*graph.Kustomization)
	}
	return k, err
}

func decodeSource(kind graph.Kind, raw []byte) (*source, error) {
	s := &source{kind: kind}
	decoded, err := decode(kind, raw, s)
	if err != nil {
		return nil, err
	}
	if node, ok := decoded.Node.(*graph.Source); ok {
		s.declared = node.Version
	}
	return s, nil
}

func decode(kind graph.Kind, raw []byte, into any) (*flux.Object, error) {
	if err := json.Unmarshal(raw, into); err != nil {
		return nil, err
	}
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
